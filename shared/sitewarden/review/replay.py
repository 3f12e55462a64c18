"""What would further rules have done to a website's stored history?"""

from dataclasses import fields, replace
from datetime import datetime

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import MAX_CHANGE_URLS, ChangeRecord, Sighting
from sitewarden.detect import Finding, Rules, Unreadable, check_rules
from sitewarden.detect.page_rules import for_page
from sitewarden.excerpts import sides
from sitewarden.review.effects import Effects, effects_on, is_turned, would_alert
from sitewarden.review.recorded import Replies, as_finding, captures_of, remains_of, size_of
from sitewarden.review.turns import turn
from sitewarden.runtime.workers import WorkerLost, Workers
from sitewarden.severity import Severity
from sitewarden.websites import Website
from sitewarden.wire import Model
from sitewarden.wording import count

MAX_CHANGES = 500
MAX_PAGES_OF_A_CHANGE = 3
MAX_COMPARISONS = 100
MAX_SECONDS = 10
MAX_LISTED = 50
MAX_TEXT = 300


class Effect(Model):
    change_id: str | None
    """Null for an alert that only the rule would have raised, and of which no noise was recorded."""
    url: str
    at: datetime | None
    type: str
    severity: Severity
    old: str | None
    new: str | None


class Preview(Model):
    hidden: list[Effect]
    """The newest of the alerts that it would have silenced."""
    hidden_count: int
    raised: list[Effect]
    """The newest of those that it would have added."""
    raised_count: int
    replayed: int
    """How many recorded changes it was tried on."""
    cut_short: str | None
    """Why that is not all of them."""


async def preview(db: CrawlDb, website: Website, added: Rules) -> Preview:
    """`added` are the rules to try beside the website's own. Raises InvalidInput if one cannot be used."""
    check_rules(added)
    replay = _Replay(db, website, added)
    try:
        async with turn(MAX_SECONDS) as workers:
            await replay.run(workers)
    except TimeoutError:
        replay.limits.append(f"It stopped after {MAX_SECONDS} seconds, so older changes were not tried.")
    return replay.result()


class _Replay:
    def __init__(self, db: CrawlDb, website: Website, added: Rules) -> None:
        self._db, self._website, self._added = db, website, added
        lists = {each.name: (*getattr(website.rules, each.name), *getattr(added, each.name)) for each in fields(Rules)}
        self._extended = Rules(**lists)
        self._hidden: dict[str, Effect] = {}
        self._raised: dict[object, Effect] = {}
        self._tried: set[str] = set()
        self._lost: set[str] = set()
        self._compared: dict[tuple[str, Replies], Effects | None] = {}
        self.limits: list[str] = []

    async def run(self, workers: Workers) -> None:
        noise = await self._changes(Severity.INFO, Severity.INFO) if self._added.matters else {}
        await self._try_noise(workers, noise)
        alerts = await self._changes(Severity.LOW, Severity.CRITICAL)
        # Only a page's newest noise is still in its working copy.
        newest = {urls[0]: change for change, urls in reversed(noise.items())}
        for change in sorted([*alerts, *newest.values()], key=lambda change: change.detected_at, reverse=True):
            if len(self._compared) >= MAX_COMPARISONS:
                self.limits.append(f"It stopped after comparing {MAX_COMPARISONS} pairs of snapshots.")
                return
            sightings = await self._db.changes.sightings(change.website_id, change.id, MAX_CHANGE_URLS)
            for seen in [seen for seen in sightings if self._reaches(seen.url)][:MAX_PAGES_OF_A_CHANGE]:
                if change.id not in self._hidden:
                    await self._try(workers, change, seen)

    def _reaches(self, url: str) -> bool:
        return for_page(self._added, url) != Rules()

    async def _changes(self, least: Severity, most: Severity) -> dict[ChangeRecord, list[str]]:
        """The newest, each with those of its pages that the rules are for."""
        wanted = ChangeFilter(self._website.customer_id, self._website.id, min_severity=least, max_severity=most)
        changes = await self._db.changes.page(wanted, None, MAX_CHANGES + 1)
        if len(changes) > MAX_CHANGES:
            what = "notes of noise" if most is Severity.INFO else "alerts"
            self.limits.append(f"Only the website’s {MAX_CHANGES} newest {what} were looked at.")
        reached = {url for url in {url for change in changes for url in change.urls} if self._reaches(url)}
        return {change: urls for change in changes[:MAX_CHANGES] if (urls := [u for u in change.urls if u in reached])}

    async def _try_noise(self, workers: Workers, noise: dict[ChangeRecord, list[str]]) -> None:
        notes = [(as_finding(change), for_page(self._added, urls[0])) for change, urls in noise.items()]
        try:
            answers = await workers.run(0, would_alert, notes)
        except Unreadable:
            return
        for (change, urls), (note, _), alerts in zip(noise.items(), notes, answers, strict=True):
            self._tried.add(change.id)
            if alerts:
                self._raised[change.id] = _effect(
                    replace(note, severity=Severity.LOW), urls[0], change.detected_at, change.id
                )

    async def _try(self, workers: Workers, change: ChangeRecord, seen: Sighting) -> None:
        found, is_alert = as_finding(change), change.severity is not Severity.INFO
        is_hidden = is_turned(found, for_page(self._added, seen.url))
        is_of_content = change.region != "page" and (seen.before != seen.after or not is_alert)
        if is_of_content and not is_hidden:
            pairs = (await remains_of(self._db, change, seen)).pairs
            if not pairs or (effects := await self._compare(workers, seen.url, pairs[0])) is None:
                self._lost.add(change.id)
                return
            is_hidden = effects.hides(found)
        self._tried.add(change.id)
        if is_alert and is_hidden:
            self._hidden[change.id] = _effect(found, seen.url, change.detected_at, change.id)

    async def _compare(self, workers: Workers, url: str, replies: Replies) -> Effects | None:
        """None if the pair cannot be read."""
        if (url, replies) not in self._compared:
            self._compared[url, replies] = None
            rules = for_page(self._website.rules, url), for_page(self._extended, url)
            for pair in await captures_of(self._db, [replies]):
                try:
                    effects = self._compared[url, replies] = await workers.run(
                        size_of([pair]), effects_on, pair, *rules
                    )
                except (Unreadable, WorkerLost):
                    break
                known = {(effect.url, effect.new) for effect in self._raised.values()}
                raised = (_effect(found, url, replies[1].date) for found in effects.raised)
                self._raised |= {effect: effect for effect in raised if (url, effect.new) not in known}
        return self._compared[url, replies]

    def result(self) -> Preview:
        if lost := len(self._lost - self._tried):
            self.limits.append(f"For {count(lost, 'change')}, the pages are no longer stored or are too large.")
        raised = sorted(
            self._raised.values(), key=lambda effect: effect.at.timestamp() if effect.at else 0, reverse=True
        )
        return Preview(
            hidden=list(self._hidden.values())[:MAX_LISTED],
            hidden_count=len(self._hidden),
            raised=raised[:MAX_LISTED],
            raised_count=len(raised),
            replayed=len(self._tried),
            cut_short=" ".join(self.limits) or None,
        )


def _effect(found: Finding, url: str, at: datetime | None, change_id: str | None = None) -> Effect:
    old, new = sides(found.old or "", found.new or "", MAX_TEXT)
    return Effect(
        change_id=change_id, url=url, at=at, type=found.type, severity=found.severity, old=old or None, new=new or None
    )
