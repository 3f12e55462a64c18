"""What is stored? These shapes are the stored format: a new field needs a default, and any other change a migration."""

from sitewarden.crawldb.records.changes import MAX_CHANGE_URLS, ChangeRecord, Sighting
from sitewarden.crawldb.records.frontier import COUNTED, Domain, Entry, Kind, State
from sitewarden.crawldb.records.pages import UNKNOWN, Hole, Known, Page, Revisit, Standing, Stencil, Tempo
from sitewarden.crawldb.records.positions import NEWEST, Position, microseconds
from sitewarden.crawldb.records.runs import SERVICES, Job, Outgoing, Requester, RunRecord
from sitewarden.crawldb.records.snapshots import Body, Reply, Snapshot

FORMAT_VERSION = 1

__all__ = [
    "COUNTED",
    "FORMAT_VERSION",
    "MAX_CHANGE_URLS",
    "NEWEST",
    "SERVICES",
    "UNKNOWN",
    "Body",
    "ChangeRecord",
    "Domain",
    "Entry",
    "Hole",
    "Job",
    "Kind",
    "Known",
    "Outgoing",
    "Page",
    "Position",
    "Reply",
    "Requester",
    "Revisit",
    "RunRecord",
    "Sighting",
    "Snapshot",
    "Standing",
    "State",
    "Stencil",
    "Tempo",
    "microseconds",
]
