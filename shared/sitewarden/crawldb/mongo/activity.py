from sitewarden.crawldb.mongo.documents import Database, Indexes
from sitewarden.crawldb.port import Activity

INDEXES: Indexes = {}


class MongoActivity(Activity):
    def __init__(self, database: Database) -> None:
        self._database = database
