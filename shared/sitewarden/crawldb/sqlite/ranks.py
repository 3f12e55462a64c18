from sitewarden.crawldb.port import Ranks
from sitewarden.sqlite import SqliteFile

TABLES = """
"""


class SqliteRanks(Ranks):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
