from sitewarden.crawldb.port import Archive
from sitewarden.sqlite import SqliteFile

TABLES = """
"""


class SqliteArchive(Archive):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
