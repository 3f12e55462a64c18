"""How much memory does a crawler take while it fills a huge frontier, and then works on it?"""

import math
import time

from bench.meter import PeakMemory, cpu_seconds
from bench.options import Failed, Options
from bench.ours import Embedded, Fleet, Sitewarden
from bench.pages import LINKS_OF_A_HUB, START
from bench.processes import PATIENCE
from bench.profiling import profiled
from bench.report import heading, show, target
from bench.rounds import Mode, Result, Site, Work

URLS = 1_000_000
HOST = "endless.test"
WORK_SECONDS = 15
"""Longer than a slice, so that one begins with the frontier full."""


def _crawl_for(seconds: float, site: Site, sitewarden: Sitewarden) -> None:
    """For that long, and until the site has been asked for another page."""
    count, deadline = site.count(), time.monotonic() + PATIENCE
    time.sleep(seconds)
    while site.count() == count:
        if time.monotonic() > deadline:
            raise sitewarden.program.failure(f"stalled after {count} requests")
        time.sleep(1)


def _measure(site: Site, sitewarden: Sitewarden, options: Options) -> None:
    urls, program = options.scaled(URLS), sitewarden.program
    hubs = math.ceil(urls / LINKS_OF_A_HUB)
    site.reset(Mode(hubs=hubs))
    sitewarden.prepare(work := Work([f"http://{HOST}{START}"], [], depth=100))
    profile = options.profile_of(f"memory-{type(sitewarden).__name__.lower()}")
    with profiled(program, profile), PeakMemory(program) as memory:
        cpu, start = cpu_seconds(program), time.monotonic()
        sitewarden.begin(work)
        while sitewarden.frontier_urls() < urls:
            _crawl_for(2, site, sitewarden)
        _crawl_for(WORK_SECONDS, site, sitewarden)
        cpu, seconds, asked = cpu_seconds(program) - cpu, time.monotonic() - start, site.asked()
    waiting = sitewarden.frontier_urls()
    program.kill()
    if wrong := [reply for reply in asked if not reply.startswith("200 ")]:
        raise Failed(f"{sitewarden.name} asked for {len(wrong)} pages that nothing links to: {wrong[:3]}")
    show(Result(sitewarden.name, len(asked), cpu, seconds, memory.megabytes, None))
    if repeats := asked.total() - len(asked):
        print(f"  {repeats} requests were repeats")
    target(f"MB with {waiting:,} URLs in the frontier", memory.megabytes, "under", 300)


def run(options: Options) -> None:
    site = Site([HOST])
    heading("One run on a site without end")
    for installation in (Embedded, Fleet):
        _measure(site, installation(), options)
