"""What becomes of a `crawl.requested`? A run, or an answer that says why not."""

import structlog

from sitewarden.admission import Admission, Refused
from sitewarden.broker import Broker, Origin
from sitewarden.catalog import Catalog
from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Requester
from sitewarden.errors import InvalidInput
from sitewarden.messages import CrawlRequested, RunFinished, RunStatus
from sitewarden.schedule import MANUAL
from sitewarden.urls import parse_url
from sitewarden.websites import Website, WebsiteInput

log = structlog.get_logger()


class Requests:
    def __init__(self, catalog: Catalog, admission: Admission, broker: Broker) -> None:
        self._catalog = catalog
        self._admission = admission
        self._broker = broker

    async def admit(self, request: CrawlRequested, origin: Origin) -> None:
        requester = Requester(correlation_id=origin.correlation_id, message_id=origin.message_id)
        try:
            await self._admission.admit_request(await self._website(request), requester, max_depth=request.max_depth)
        except (Refused, InvalidInput) as refusal:
            await self.refuse(origin, str(refusal), request.website_id)

    async def refuse(self, origin: Origin, reason: str, website_id: int | None = None) -> None:
        log.warning("request refused", reason=reason, correlation_id=origin.correlation_id)
        answer = RunFinished(status=RunStatus.FAILED, error=reason, website_id=website_id, finished_at=utc_now())
        await self._broker.publish(answer, correlation_id=origin.correlation_id)

    async def _website(self, request: CrawlRequested) -> Website:
        if request.website_id is None:
            manual = WebsiteInput(url=parse_url(request.url or ""), frequency=MANUAL)
            website = await self._catalog.websites.for_request(manual)
        elif found := await self._catalog.websites.get(request.website_id):
            website = found
        else:
            raise Refused(f"there is no website {request.website_id}")
        if not website.enabled:
            raise Refused(f"website {website.id} is disabled")
        return website
