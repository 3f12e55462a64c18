"""The indexer: stored pages become searchable."""

from sitewarden_indexer.desk import Desk
from sitewarden_indexer.folder import Folder
from sitewarden_indexer.follower import Follower
from sitewarden_indexer.service import Indexer
from sitewarden_indexer.shard import Shard

__all__ = ["Desk", "Folder", "Follower", "Indexer", "Shard"]
