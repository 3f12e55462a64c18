import asyncio
import os
import signal
import time

import psutil
import pytest

from sitewarden.runtime import workers
from sitewarden.runtime.workers import LARGE_BYTES, WorkerLost, Workers
from tests.support.site import html
from tests.support.waiting import until


async def test_small_work_stays_in_this_process_and_large_work_does_not():
    async with Workers(2) as pool:
        assert await pool.run(10, os.getpid) == os.getpid()
        other = await pool.run(LARGE_BYTES, os.getpid)
        assert other != os.getpid()
        with pytest.raises(ValueError, match="harbour"):
            await pool.run(LARGE_BYTES, int, "harbour")
        assert await pool.run(LARGE_BYTES, os.getpid) == other
    assert not psutil.pid_exists(other)


async def test_steady_work_spreads_over_all_cores_and_idle_processes_end(monkeypatch):
    monkeypatch.setattr(workers, "BUSY_SHARE", 0)
    monkeypatch.setattr(workers, "BUSY_SECONDS", 0.05)
    monkeypatch.setattr(workers, "IDLE_SECONDS", 1)
    async with Workers(3) as pool:
        seen = set()
        while len(seen - {os.getpid()}) < 3:
            seen.update(await asyncio.gather(*(pool.run(10, os.getpid) for _ in range(9))))

        async def ended():
            return not any(map(psutil.pid_exists, seen - {os.getpid()}))

        await until(ended)
        assert await pool.run(10, os.getpid) == os.getpid()


async def test_a_process_that_dies_or_hangs_loses_only_its_own_work(monkeypatch):
    async with Workers(1) as pool:
        with pytest.raises(WorkerLost, match="died"):
            await pool.run(LARGE_BYTES, signal.raise_signal, signal.SIGKILL)
        assert await pool.run(LARGE_BYTES, abs, -1) == 1
        with monkeypatch.context() as patch:
            patch.setattr(workers, "LONGEST_SECONDS", 0.2)
            with pytest.raises(WorkerLost, match="took more"):
                await pool.run(LARGE_BYTES, time.sleep, 60)
        assert await pool.run(LARGE_BYTES, abs, -2) == 2


async def test_a_thread_does_the_work_if_no_process_can_start(monkeypatch):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    async with Workers(2) as pool:
        assert await pool.run(LARGE_BYTES, os.getpid) == os.getpid()


async def test_a_large_page_is_judged_in_another_process_second_look_and_all(crawling, site):
    await crawling.add_crawler(max_body_bytes=5_000_000)
    padding = f"<!-- {'x' * LARGE_BYTES} -->"
    for state, expected in (("free", []), ("taken", ["Berth 4 is taken"]), ("taken", [])):
        site.pages = {"/": html(f"Berth 4 is {state}{padding}")}
        assert [change.new for change in (await crawling.check(site.url())).alerts] == expected
        assert expected == [] or any("runtime.worker" in " ".join(p.cmdline()) for p in psutil.Process().children())
