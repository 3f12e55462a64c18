"""The route for changes."""

from pydantic import Field

from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import ChangeRecord
from sitewarden.messages import Change
from sitewarden.severity import Severity
from sitewarden.websites import Id
from sitewarden_api.call import Call, Route
from sitewarden_api.paging import Listing, Paging, cursor_at


class ChangeQuery(Paging):
    website_id: Id | None = None
    crawl_run_id: str | None = Field(None, max_length=100)
    min_severity: Severity = Severity.INFO


async def list_changes(call: Call) -> Listing[Change]:
    """List changes, newest first. Noise is among them, at `info`, unless `min_severity` leaves it out."""
    query = call.query(ChangeQuery)
    if query.website_id:
        await call.website(query.website_id)
    wanted = ChangeFilter(call.customer_id, query.website_id, query.crawl_run_id, query.min_severity)
    changes = await call.backend.db.changes.page(wanted, query.position, query.one_more)
    return query.cut(changes, ChangeRecord.public, lambda change: cursor_at(change.detected_at, change.id))


ROUTES = [Route("GET", "/changes", list_changes, query=ChangeQuery)]
