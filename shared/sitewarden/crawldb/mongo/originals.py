from sitewarden.crawldb.mongo.documents import Database, Indexes
from sitewarden.crawldb.port import Originals

INDEXES: Indexes = {}


class MongoOriginals(Originals):
    def __init__(self, database: Database) -> None:
        self._database = database
