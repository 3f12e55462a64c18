"""How does `check` work? It runs the crawler service in its own process, for one run of a website of its own."""

import asyncio
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path

import uvloop
from pydantic import ValidationError

from sitewarden.admission import Admission
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import Position, RunRecord, microseconds
from sitewarden.errors import InvalidInput, SitewardenError
from sitewarden.ids import derived_id
from sitewarden.messages import Change
from sitewarden.runtime.guard import Guard, Network
from sitewarden.runtime.logs import configure_logs
from sitewarden.runtime.loops import pause
from sitewarden.runtime.process import run_until_stopped, stop_on_signals
from sitewarden.schedule import MANUAL
from sitewarden.settings import load_settings
from sitewarden.urls import host_of, normalise, parse_url
from sitewarden.websites import Website, WebsiteInput
from sitewarden.wire import causes
from sitewarden_cli.progress import progress_bar
from sitewarden_cli.report import Style, print_report, report_on
from sitewarden_cli.stores import Stores
from sitewarden_crawler import Crawler, CrawlerConfig

POLL_SECONDS = 0.03
GRACE_SECONDS = 2
_ROWS_AT_ONCE = 100
_FLAGS = {"max_depth": "depth", "headers": "header"}


def website_of(
    url: str, name: str | None, headers: Sequence[str], only: Sequence[str], **options: object
) -> WebsiteInput:
    url = parse_url(url)
    if any(":" not in header for header in headers):
        raise InvalidInput("--header: it must have the form 'Name: value'")
    given = {
        "url": url,
        "name": name or " --only ".join([normalise(url), *sorted(set(only))]),
        "frequency": MANUAL,
        "only": only,
        "headers": {key.strip(): value.strip() for key, _, value in (header.partition(":") for header in headers)},
    }
    try:
        return WebsiteInput.model_validate(given | options)
    except ValidationError as error:
        named = ((field.partition(".")[0], cause) for field, cause in causes(error))
        raise InvalidInput(
            "; ".join(f"--{_FLAGS.get(f, f).replace('_', '-')}: {cause}" for f, cause in named)
        ) from None


def run_check(data: Path | None, wanted: WebsiteInput, style: Style, obey_robots: bool) -> int:
    settings = load_settings(data)
    configure_logs(settings.log_level if "log_level" in settings.model_fields_set else "error", settings.log_format)
    stores = Stores(settings, "check")

    def say_waiting() -> None:
        if not style.quiet:
            print("Waiting for another check of the same name to finish.", file=sys.stderr)

    async def check() -> int:
        async with stores:
            await stores.migrate()
            website = await stores.catalog.websites.for_check(wanted)
            run = await _crawl(stores, website, obey_robots, show_progress=not style.quiet)
            changes = await _unreported(stores, website)
            status = print_report(report_on(run, changes, style), style)
            # Only once it is printed: a check that is killed before this leaves its changes to the next.
            if changes:
                await stores.catalog.websites.mark_reported(website.id, changes[-1].detected_at)
            return status

    with stores.folder.lock(f"check-{derived_id(wanted.name)}", say_waiting):
        return uvloop.run(check())


async def _crawl(stores: Stores, website: Website, obey_robots: bool, show_progress: bool) -> RunRecord:
    db, settings, pool = stores.db, stores.settings, f"check-{website.id}"
    guard = Guard([*settings.allow_networks, *await _addresses_of(host_of(website.url))])
    config = CrawlerConfig(guard, settings.max_body_bytes, settings.crawler_domains, pool, True, timedelta(seconds=3))
    admission = Admission(db, stores.broker, website.rate, pool)
    # A killed check or a stopped `serve` may have left these, and then nothing would ever end them.
    for left in (await db.runs.active(website.id)).values():
        await admission.cancel(left)
    run = await admission.admit_request(website, obey_robots=obey_robots)
    stop = stop_on_signals()

    async def watch(stop: asyncio.Event) -> None:
        with progress_bar(website.url, website.max_pages, show_progress) as show:
            while not stop.is_set() and not (latest := await _reread(db, run)).closed:
                if stores.broker.given_up:
                    raise SitewardenError(f"the check could not go on: {stores.broker.given_up}")
                show(latest)
                await pause(POLL_SECONDS, stop)
        stop.set()

    await run_until_stopped([Crawler(db, stores.broker, stores.vault, config).run, watch], stop, GRACE_SECONDS)
    run = await _reread(db, run)
    return run if run.status.ended else await admission.cancel(run) or await _reread(db, run)


async def _reread(db: CrawlDb, run: RunRecord) -> RunRecord:
    if latest := await db.runs.get(run.crawl_run_id):
        return latest
    raise SitewardenError("the check's website was deleted while it ran")


async def _addresses_of(host: str) -> list[Network]:
    """What someone types on the command line is allowed, public or not."""
    networks = []
    bare = host.removeprefix("www.")
    for name in {host} if ":" in host or host.replace(".", "").isdigit() else {bare, f"www.{bare}"}:
        with suppress(OSError, UnicodeError):
            found = await asyncio.to_thread(socket.getaddrinfo, name, None, type=socket.SOCK_STREAM)
            networks += [ip_network(info[4][0]) for info in found]
    return networks


async def _unreported(stores: Stores, website: Website) -> list[Change]:
    """All that was detected since a check last printed, oldest first."""
    since = await stores.catalog.websites.reported_until(website.id) or website.created_at
    wanted = ChangeFilter(website.customer_id, website.id)
    changes: list[Change] = []
    before = None
    while rows := await stores.db.changes.page(wanted, before, _ROWS_AT_ONCE):
        changes += [row.public() for row in rows if row.detected_at > since]
        if rows[-1].detected_at <= since:
            break
        before = Position(microseconds(rows[-1].detected_at), rows[-1].id)
    return changes[::-1]
