"""How does an event come by its opinions, and by the same ones if it arrives again?"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date, timedelta

import aiohttp
import structlog
from pydantic import TypeAdapter

from sitewarden.catalog import Catalog
from sitewarden.catalog.opinions import Opinions
from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.ids import derived_id
from sitewarden.messages import Change, ChangeDetected, Opinion
from sitewarden.runtime.http import USER_AGENT
from sitewarden.runtime.logs import describe
from sitewarden.settings import Settings
from sitewarden.severity import Severity
from sitewarden_notifier.opinions.answer import with_opinion
from sitewarden_notifier.opinions.endpoint import Endpoint
from sitewarden_notifier.opinions.inquiry import Inquiry
from sitewarden_notifier.opinions.question import question_about

MAX_CHANGES = 20
KEPT_FOR = timedelta(days=30)
STORE_SECONDS = 3

_BY_CHANGE = TypeAdapter(dict[str, Opinion])

log = structlog.get_logger()


class Advisor:
    def __init__(self, inquiry: Inquiry | None, store: Opinions, db: CrawlDb) -> None:
        self._inquiry = inquiry
        self._store = store
        self._db = db
        self._tidied_on: date | None = None

    @classmethod
    @asynccontextmanager
    async def from_settings(cls, settings: Settings, catalog: Catalog, db: CrawlDb) -> AsyncIterator["Advisor"]:
        store = Opinions(catalog.engine)
        if not settings.llm_url:
            yield cls(None, store, db)
            return
        async with aiohttp.ClientSession(
            headers={"User-Agent": USER_AGENT}, cookie_jar=aiohttp.DummyCookieJar()
        ) as session:
            endpoint = Endpoint(session, settings.llm_url, settings)
            inquiry = Inquiry(endpoint, store, settings.llm_timeout, settings.llm_daily_calls)
            yield cls(inquiry, store, db)

    async def advise(self, event: ChangeDetected) -> ChangeDetected:
        """The event with the same changes, in the same order. No fault of the model's makes this raise."""
        if self._inquiry is None:
            return event
        await self._tidy()
        opinions = await self._opinions(self._inquiry, event)
        changes = [with_opinion(each, opinions[each.id]) if each.id in opinions else each for each in event.changes]
        await self._show(event.customer_id, {change.id: change for change in changes if change.id in opinions})
        return event.model_copy(update={"changes": tuple(changes)})

    async def _opinions(self, inquiry: Inquiry, event: ChangeDetected) -> dict[str, Opinion]:
        """An empty outcome is kept too: a late opinion would send a repeat of the event to other channels."""
        key = derived_id("event", event.customer_id, event.event_id)
        if (outcome := (await self._store.recall([key])).get(key)) is None:
            real = (change for change in event.changes if change.severity is not Severity.INFO)
            chosen = sorted(real, key=lambda change: -change.severity.rank)[:MAX_CHANGES]
            questions = {change.id: question_about(change) for change in chosen}
            answers = await inquiry.answer(event.customer_id, list(questions.values()))
            found = {change_id: answers[question] for change_id, question in questions.items() if question in answers}
            outcome = await self._store.keep(key, _BY_CHANGE.dump_json(found).decode(), utc_now())
        return _BY_CHANGE.validate_json(outcome)

    async def _show(self, customer_id: int, advised: dict[str, Change]) -> None:
        """Put the opinions where the API reads changes. An alert does not depend on that store, so it goes anyway."""
        if not advised:
            return
        try:
            async with asyncio.timeout(STORE_SECONDS):
                for stored in await self._db.changes.get_many(advised):
                    change = advised[stored.id]
                    if change.opinion and stored.customer_id == customer_id:
                        await self._db.changes.set_opinion(change.id, change.opinion, change.severity)
        except Exception as error:
            log.warning("opinions could not be stored on their changes", error=describe(error))

    async def _tidy(self) -> None:
        now = utc_now()
        if self._tidied_on != now.date():
            self._tidied_on = now.date()
            await self._store.forget(now - KEPT_FOR)
