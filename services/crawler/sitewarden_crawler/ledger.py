"""How do the domains of one run share its budget and its record, within one crawler?"""

import asyncio
from collections.abc import Callable

from sitewarden.crawldb.port import Runs
from sitewarden.crawldb.records import RunRecord
from sitewarden.scope import Bounds


class Ledger:
    def __init__(self, runs: Runs, run: RunRecord) -> None:
        self.bounds = Bounds(run.job.scope, run.job.include, run.job.exclude)
        self.reserved: dict[str, int] = {}
        """By domain, the pages that are taken and not yet counted."""
        self._runs = runs
        self._latest = run
        # Without it a hundred domains would each lose the compare-and-swap to the others, again and again.
        self._turn = asyncio.Lock()

    def latest(self, run: RunRecord) -> RunRecord:
        if run.version > self._latest.version:
            self._latest = run
        return self._latest

    async def update(self, run: RunRecord, change: Callable[[RunRecord], RunRecord | None]) -> RunRecord:
        async with self._turn:
            return self.latest(await self._runs.update(self.latest(run), change) or run)
