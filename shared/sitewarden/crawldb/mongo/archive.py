from sitewarden.crawldb.mongo.documents import Database, Indexes
from sitewarden.crawldb.port import Archive

INDEXES: Indexes = {}


class MongoArchive(Archive):
    def __init__(self, database: Database) -> None:
        self._database = database
