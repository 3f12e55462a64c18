"""Can this release use a crawl database of that format?"""

from sitewarden.crawldb.records import FORMAT_VERSION
from sitewarden.errors import NotMigrated, StoreTooNew


def refuse_newer(found: int) -> None:
    if found > FORMAT_VERSION:
        raise StoreTooNew(f"the crawl database has format {found}, and this release knows {FORMAT_VERSION}; upgrade")


def check_format(found: int) -> None:
    refuse_newer(found)
    if found < FORMAT_VERSION:
        raise NotMigrated("the crawl database is empty or old; run `sitewarden migrate`")
