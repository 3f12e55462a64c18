from sitewarden.crawldb.mongo.documents import Database, Indexes
from sitewarden.crawldb.port import Ranks

INDEXES: Indexes = {}


class MongoRanks(Ranks):
    def __init__(self, database: Database) -> None:
        self._database = database
