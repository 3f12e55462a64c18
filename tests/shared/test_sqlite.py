import asyncio
import sqlite3
import threading

import pytest

from sitewarden import sqlite
from sitewarden.sqlite import SqliteFile

COUNT = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) SELECT count(*) FROM n"


@pytest.fixture
async def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "CHECKPOINT_SECONDS", 1000)
    file = SqliteFile(tmp_path / "test.db")
    await file.migrate(["CREATE TABLE berths (number INTEGER)"])
    yield file
    await file.close()


async def test_a_write_waits_for_another_process_while_the_event_loop_goes_on(file, tmp_path):
    other = sqlite3.connect(tmp_path / "test.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    write = asyncio.create_task(file.write("INSERT INTO berths VALUES (1)"))
    await asyncio.sleep(0.2)
    assert not write.done()
    other.close()
    assert (await write, await file.read("SELECT * FROM berths")) == (1, [(1,)])


async def test_a_long_transaction_moves_to_the_thread_and_takes_effect_once(file, monkeypatch):
    monkeypatch.setattr(sqlite, "LONGEST_INLINE_SECONDS", 0)
    on_loop = []

    def work(connection):
        on_loop.append(threading.current_thread() is threading.main_thread())
        connection.execute("INSERT INTO berths VALUES (1)")
        return connection.execute(COUNT).fetchone()[0]

    assert (await file.transact(work), on_loop) == (100_000, [True, False])
    assert await file.read("SELECT * FROM berths") == [(1,)]


async def test_a_write_takes_effect_once_wherever_it_is_interrupted(monkeypatch):
    monkeypatch.setattr(sqlite, "CHECKPOINT_SECONDS", 1000)
    monkeypatch.setattr(sqlite, "LONGEST_INLINE_SECONDS", -1)
    for steps in range(1, 16):
        monkeypatch.setattr(sqlite, "_STEPS_BETWEEN_LOOKS", steps)
        file = SqliteFile(None)
        await file.migrate(["CREATE TABLE berths (number INTEGER)"])
        for _ in range(10):
            await file.write("INSERT INTO berths VALUES (1)")
        assert await file.read("SELECT count(*) FROM berths") == [(10,)]
        await file.close()


async def test_a_cancelled_call_does_not_let_the_next_share_the_connection(file):
    release = threading.Event()
    slow = asyncio.create_task(file.transact(lambda connection: release.wait(), durable=True))
    queued = asyncio.create_task(file.write("INSERT INTO berths VALUES (1)", durable=True))
    await asyncio.sleep(0.05)
    queued.cancel()
    after = asyncio.create_task(file.write("INSERT INTO berths VALUES (2)"))
    await asyncio.sleep(0.05)
    release.set()
    assert (await slow, await after) == (True, 1)
