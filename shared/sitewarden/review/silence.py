"""Why may a website, or one of its pages, have raised no alert?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from sitewarden.crawldb.records import ChangeRecord, Page, RunRecord
from sitewarden.deliveries import Delivery, DeliveryStatus
from sitewarden.detect import learned_rules
from sitewarden.detect.memory import waiting_slots
from sitewarden.detect.page_rules import for_page
from sitewarden.messages import PageNote, RunStatus
from sitewarden.schedule import MANUAL
from sitewarden.scope import Bounds
from sitewarden.severity import Severity
from sitewarden.urls import normalise
from sitewarden.websites import Website
from sitewarden.wire import Model
from sitewarden.wording import count, moment

_Unchecked = Literal["paused", "manual", "not_checked", "failed", "not_crawled", "removed", "needs_rendering"]
_Unreported = Literal["unchanged", "duplicate", "own_rule", "condition", "pending", "learned", "noise"]
_Unsent = Literal["no_channel", "unwanted", "held", "undelivered"]
Cause = Literal[_Unchecked, _Unreported, _Unsent]


class Reason(Model):
    cause: Cause
    text: str


@dataclass(frozen=True, slots=True)
class Known:
    """What is stored that bears on it."""

    website: Website
    run: RunRecord | None
    """The last that ended."""
    changes: Sequence[ChangeRecord]
    """The newest of the page, or else of the website."""
    deliveries: Sequence[Delivery]
    url: str | None = None
    page: Page | None = None


def reasons(known: Known) -> list[Reason]:
    """What keeps it from being checked comes first, then what is kept from alerting, then what is not sent."""
    checks = [*_of_schedule(known), *(_of_page(known, known.url) if known.url else _of_run(known.run))]
    found = [*checks, *_of_rules(known), *_of_detector(known), *_of_channels(known)]
    is_checked = known.run and all(cause in ("paused", "manual") for cause, _ in checks)
    if is_checked and known.run and known.run.finished_at and not known.changes:
        found.append(
            ("unchanged", f"Nothing has differed, up to the run that ended at {moment(known.run.finished_at)}.")
        )
    return [Reason(cause=cause, text=text) for cause, text in found]


_Found = Iterator[tuple[Cause, str]]


def _of_schedule(known: Known) -> _Found:
    if not known.website.enabled:
        yield "paused", "The website is paused, so it is not checked."
    elif known.website.frequency == MANUAL:
        yield "manual", "The website has no schedule. It is checked only when someone asks."
    if known.run is None:
        yield "not_checked", "No run has ended yet. The first one only records how the pages stand."


def _of_run(run: RunRecord | None) -> _Found:
    if run and run.status is RunStatus.FAILED:
        yield "failed", f"The last run failed: {run.error or 'its start page could not be read'}."
    elif run and run.pages_failed:
        yield "failed", f"The last run could not read {count(run.pages_failed, 'page')}."
    if run and run.pages_skipped:
        skipped = count(run.pages_skipped, "page")
        yield "not_crawled", f"The last run left out {skipped}, for its budget, a crawler trap or robots.txt."


def _said_of(url: str, notes: Sequence[PageNote]) -> str | None:
    return next((note.reason for note in notes if normalise(note.url) == normalise(url)), None)


def _of_page(known: Known, url: str) -> _Found:
    page, run = known.page, known.run
    failure = _said_of(page.url if page else url, run.failures) if run else None
    if page and page.removed:
        yield "removed", "The page is gone. That was reported once, and so will be its return."
    elif failure or (page and (page.unreachable or page.failing_since_run)):
        told = "That was reported once." if page and page.unreachable else "That alerts if the next run fails too."
        told = told if page and page.baseline else "It has never been read, so there is nothing to compare."
        yield "failed", f"The page could not be read{f': {failure}' if failure else ''}. {told}"
    elif run and run.status is RunStatus.FAILED:
        yield from _of_run(run)
    elif cause := _why_not_crawled(known, url):
        yield "not_crawled", f"The page is not crawled: {cause}."
    if page and (page.duplicate_of or page.soft_404):
        twin = "the site’s answer to an address that does not exist" if page.soft_404 else "another address of the site"
        yield "duplicate", f"The page says the same as {twin}."
    if page and page.shell and not known.website.render:
        yield "needs_rendering", "The page is empty without its scripts. Have it rendered to watch what visitors see."


def _why_not_crawled(known: Known, url: str) -> str | None:
    website, page, run = known.website, known.page, known.run
    starts = {normalise(each) for each in (website.url, *website.seeds, *filter(None, [run and run.landing]))}
    bounds, note = Bounds(website.scope, website.include, website.exclude), _said_of(url, run.notes) if run else None
    is_read = bool(page and page.baseline)
    if note and (not is_read or "robots.txt" in note):
        return note
    if normalise(url) in starts:
        return None
    if not bounds.passes(url):
        return "the website’s include and exclude patterns leave it out"
    if not website.max_depth and not website.sitemap:
        return "the website’s depth is 0, so no link is followed"
    if page and is_read:
        return "no page links to it any more" if page.unlinked else None
    if bounds.area_of(url) not in set(map(bounds.area_of, starts)):
        return f"it lies outside the website’s scope, which is the {website.scope} of its start URL"
    if run and run.budget_spent >= run.job.max_pages:
        return f"the last run used up its budget of {count(run.job.max_pages, 'page')} before coming to it"
    return f"no page links to it within a depth of {website.max_depth}" if run else None


def _of_rules(known: Known) -> _Found:
    rules = for_page(known.website.rules, known.url) if known.url else known.website.rules
    if rules.only:
        yield "own_rule", f"Nothing is watched outside what {count(len(rules.only), 'only rule')} selected."
    if rules.ignore:
        yield "own_rule", f"Parts are left out by {count(len(rules.ignore), 'ignore rule')}, and leave no record."
    if rules.mute:
        yield "own_rule", f"Edits are recorded as noise under {count(len(rules.mute), 'mute rule')}."
    if rules.alert_when:
        yield "condition", "The website has conditions, so ordinary edits are recorded as noise."


def _of_detector(known: Known) -> _Found:
    memory = known.page.memory if known.page else ""
    if waiting := waiting_slots(memory):
        yield "pending", f"A change waits in {count(len(waiting), 'place')} where two fetches disagreed."
    if learned := learned_rules(memory):
        yield "learned", f"The detector has learned to pass over {count(len(learned), 'volatile part')}."
    newest = known.changes[0] if known.changes else None
    if newest and not any(map(_is_alert, (c for c in known.changes if c.crawl_run_id == newest.crawl_run_id))):
        yield "noise", f"What last differed, at {moment(newest.detected_at)}, was judged to be noise."


def _is_alert(change: ChangeRecord) -> bool:
    return change.severity is not Severity.INFO


def _of_channels(known: Known) -> _Found:
    notify, last = known.website.notify, next(filter(_is_alert, known.changes), None)
    if not notify:
        yield "no_channel", "No channel is told of this website, so its changes only come to the inbox."
    elif last and not any(each.wants(last.type, last.severity) for each in notify):
        what = f"{last.severity} {last.type.replace('_', ' ')}"
        yield "unwanted", f"The last change ({what}) is of a severity or type that none of its channels wants."
    newest = {delivery.channel_id: delivery for delivery in reversed(known.deliveries)}
    for delivery in newest.values():
        if delivery.status is DeliveryStatus.HELD and delivery.next_attempt_at:
            until = moment(delivery.next_attempt_at)
            yield "held", f"An alert waits until {until}, for a digest, for quiet hours or for its run to end."
        elif delivery.error and delivery.status in (DeliveryStatus.FAILED, DeliveryStatus.PENDING):
            yield "undelivered", f"The last alert did not reach channel {delivery.channel_id}: {delivery.error}"
