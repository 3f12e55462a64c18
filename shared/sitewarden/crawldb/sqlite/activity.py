from sitewarden.crawldb.port import Activity
from sitewarden.sqlite import SqliteFile

TABLES = """
"""


class SqliteActivity(Activity):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
