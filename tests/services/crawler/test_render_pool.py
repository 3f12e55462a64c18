"""The browser is started when it is needed, and nothing that a page or the browser does is the end of the pool."""

import asyncio
from contextlib import suppress

import psutil
import pytest

from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render import Browsers, chromium, pool, tab, why_unavailable
from tests.support.rendering import GUARD, on_the_shared_loop, said, scripted
from tests.support.site import in_turn, silent
from tests.support.waiting import until
from tools import browser

pytestmark = on_the_shared_loop


def started(kind):
    """The Playwright drivers that this process has started, or the main processes of their browsers."""
    found = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            is_browser = "--remote-debugging-pipe" in command and "--type=" not in command and "/bin/sh" not in command
            if is_browser if kind == "browser" else "run-driver" in command:
                found.add(process)
    return found


@pytest.mark.parametrize("kind", ["browser", pytest.param("driver", marks=pytest.mark.slow)])
async def test_a_page_is_loaded_again_when_the_browser_dies_under_it(site, website, kind):
    site.pages |= {"/": scripted("fetch('/data').then(r => r.text()).then(say)"), "/data": in_turn(silent, "open")}
    loading = asyncio.create_task(website(site.url()).get())
    await until(lambda: site.requests("/data"))
    (victim,) = started(kind)
    victim.kill()
    assert said(await loading) == ["open"]


@pytest.mark.parametrize(
    ("code", "timeout", "reason"),
    [
        ("for (;;);", 1, "it kept the browser busy"),
        ("onload = () => { for (const kept = []; ; ) kept.push(new Uint8Array(1e7).fill(1)) }", 30, "lack of memory"),
    ],
    ids=["hung", "greedy"],
)
@pytest.mark.slow
async def test_a_page_that_runs_away_fails_alone(site, website, monkeypatch, code, timeout, reason):
    monkeypatch.setattr(chromium, "MAX_PROCESS_BYTES", 400_000_000)
    monkeypatch.setattr(tab, "WORKING_SECONDS", 3)
    site.pages |= {"/bad": scripted(code), "/good": scripted("alert('hello'); say('open')")}
    bad, good = await asyncio.gather(
        website(site.url("/bad"), timeout=timeout).get(), website(site.url("/good")).get(), return_exceptions=True
    )
    assert isinstance(bad, FetchError)
    assert reason in str(bad)
    assert said(good) == ["open"]


@pytest.mark.slow
async def test_it_starts_when_needed_keeps_to_its_bound_and_closes_when_idle(site, website, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.5)
    site.pages["/"] = scripted("fetch('/begun'); setTimeout(() => fetch('/ended'), 500)")
    others = started("driver")

    def closed():
        return started("driver") <= others

    async with Browsers(GUARD, pages_at_once=1, executable=browser.executable()) as one:
        assert closed()
        await asyncio.gather(*(website(site.url(), one).get() for _ in range(2)))
        assert [path for path in site.paths if path != "/"] == ["/begun", "/ended"] * 2
        assert not closed()
        await until(closed)


async def test_a_browser_that_is_missing_or_broken_is_named(site, website):
    site.pages["/"] = scripted("")
    assert "SITEWARDEN_BROWSER is '/no/chromium'" in why_unavailable("/no/chromium")
    for executable, reason in (("/no/chromium", "not a program"), ("false", "the browser did not start")):
        async with Browsers(GUARD, pages_at_once=1, executable=executable) as broken:
            with pytest.raises(FetchError, match=reason):
                await website(site.url(), broken).get()


async def test_without_a_browser_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    assert "apt install chromium" in why_unavailable(None)
    (tmp_path / "chromium_headless_shell-1200").mkdir()
    assert why_unavailable(None) is None
