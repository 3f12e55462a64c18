"""How do stored deliveries go out? One loop records what has ended and claims what can start, for all channels.

The catalog is the queue. So no lost message can strand a delivery, and no channel waits behind another's backlog.
"""

import asyncio
import random
import time
from collections.abc import Iterable

import structlog

from sitewarden.catalog.outbox import CLAIM_TIME, Outbox
from sitewarden.clock import utc_now
from sitewarden.deliveries import Claim, Outcome
from sitewarden.runtime.logs import describe
from sitewarden.runtime.loops import pause
from sitewarden_notifier.attempts import Attempts
from sitewarden_notifier.lanes import Lanes
from sitewarden_notifier.outcome import outage_after

SURVEY_SECONDS = 0.5
RENEW_SECONDS = CLAIM_TIME.total_seconds() / 4

log = structlog.get_logger()


class Dispatcher:
    def __init__(self, outbox: Outbox, attempts: Attempts) -> None:
        self._outbox = outbox
        self._attempts = attempts
        self._lanes = Lanes()
        self._claims: dict[int, Claim] = {}
        self._ended: list[Outcome] = []
        self._unrecorded: list[Outcome] = []
        """Kept however long the catalog is away, so that nothing is sent again."""
        self._stirred = asyncio.Event()
        self._surveyed_at = self._renewed_at = 0.0

    def wake(self, channel_ids: Iterable[int]) -> None:
        self._lanes.wake(channel_ids)
        self._stirred.set()

    async def run(self, stop: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as group:
            while self._claims or not stop.is_set():
                self._stirred.clear()
                try:
                    await self._renew()
                    await self._survey()
                    for claim in await self._turn(may_claim=not stop.is_set()):
                        group.create_task(self._attempt(claim))
                except Exception as error:
                    log.warning("cannot reach the deliveries, and will try again", error=describe(error))
                    await asyncio.sleep(1)
                if stop.is_set() or not self._lanes.has_turns:
                    await pause(SURVEY_SECONDS, self._stirred)

    async def _renew(self) -> None:
        if time.monotonic() - self._renewed_at > RENEW_SECONDS:
            if self._claims:
                await self._outbox.renew(self._claims.values(), utc_now())
            self._renewed_at = time.monotonic()

    async def _survey(self) -> None:
        """Finds retries that have come due, and what other processes added or left behind."""
        if time.monotonic() - self._surveyed_at >= SURVEY_SECONDS:
            self._surveyed_at = time.monotonic()
            self._lanes.survey(await self._outbox.due_channels(utc_now()))

    async def _turn(self, *, may_claim: bool) -> list[Claim]:
        ended = self._unrecorded = [*self._unrecorded, *self._ended]
        for outcome in self._ended:
            self._lanes.end(outcome)
        self._ended = []
        channel_ids = self._lanes.next_turn() if may_claim else []
        if not ended and not channel_ids:
            return []
        async with self._outbox.turn({*channel_ids, *(outcome.claim.channel_id for outcome in ended)}) as turn:
            await turn.record(ended, lambda outage, outcome: outage_after(outage, outcome, random.random()))
            now = utc_now()
            taken = await turn.claim(self._lanes.allot(channel_ids, turn.outages, now), now)
        self._unrecorded = []
        for outcome in ended:
            del self._claims[outcome.claim.row]
        # After a long stall, one that is still under way may have lapsed and come round again.
        fresh = [claim for claim in taken if claim.row not in self._claims]
        for claim in fresh:
            self._lanes.begin(claim, claim.channel_id in turn.outages)
            self._claims[claim.row] = claim
        return fresh

    async def _attempt(self, claim: Claim) -> None:
        outcome = await self._attempts.make(claim)
        self._ended.append(outcome)
        self._stirred.set()
