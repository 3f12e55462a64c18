from sitewarden.crawldb.port import Originals
from sitewarden.sqlite import SqliteFile

TABLES = """
"""


class SqliteOriginals(Originals):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
