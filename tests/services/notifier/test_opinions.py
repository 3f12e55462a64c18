import asyncio
import json
import socket
from contextlib import AsyncExitStack, ExitStack
from datetime import date, timedelta
from itertools import product

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from structlog.testing import capture_logs

from sitewarden.catalog.opinions import Opinions
from sitewarden.clock import utc_now
from sitewarden.crawldb.records import ChangeRecord
from sitewarden.errors import InvalidInput
from sitewarden.messages import Opinion
from sitewarden.settings import Settings
from sitewarden.severity import Severity
from sitewarden_notifier import service
from sitewarden_notifier.opinions import Advisor
from sitewarden_notifier.opinions.advisor import MAX_CHANGES
from sitewarden_notifier.opinions.answer import MAX_REASON, with_opinion
from sitewarden_notifier.opinions.inquiry import CALLS_AT_ONCE
from sitewarden_notifier.opinions.patience import REST_SECONDS, UNHURRIED, Patience
from sitewarden_notifier.opinions.question import TYPES, question_about
from tests.services.notifier.model_trial import EDITS, judged_by_the_rules, small_model
from tests.support.opinions import ModelServer, an_event, completion, verdict
from tests.support.records import a_change

OPINION = Opinion(type="price", severity="high", reason="It is dearer.", model="tiny")


@pytest.fixture
async def model():
    model = ModelServer()
    async with TestServer(model.app, handler_cancellation=True) as server:
        model.url = str(server.make_url("/v1"))
        yield model


@pytest.fixture
async def advisors(model, sqlite_catalog, sqlite_db):
    async with AsyncExitStack() as stack:

        def make(catalog=sqlite_catalog, db=sqlite_db, **settings):
            usual = {"llm_url": model.url, "llm_timeout": 60}
            return stack.enter_async_context(Advisor.from_settings(Settings(**usual | settings), catalog, db))

        yield make


@pytest.fixture
async def advisor(advisors):
    return await advisors()


def edits(count, mark=""):
    return [a_change(new=f"edit {mark}{number}") for number in range(count)]


async def opinion_of(advisor, change=None, **fields):
    return (await advisor.advise(an_event(change or a_change(), **fields))).changes[0].opinion


def never(request):
    return asyncio.Event().wait()


async def test_it_is_off_without_a_url(advisors, model):
    event = an_event(a_change())
    assert await (await advisors(llm_url=Settings().llm_url)).advise(event) == event
    assert model.requests == []


async def test_the_model_gets_the_diff_and_its_opinion_is_stored_on_the_change(advisors, model, sqlite_db):
    record = a_change(ChangeRecord, website_id=1, crawl_run_id="run", customer_id=1, pool="")
    await sqlite_db.changes.add([record])
    advisor = await advisors(llm_model="tiny", llm_api_key="sesame")
    (advised,) = (await advisor.advise(an_event(record.public()))).changes
    (stored,) = await sqlite_db.changes.get_many([record.id])
    assert (advised.opinion, advised.severity) == (stored.opinion, stored.severity) == (OPINION, "high")
    assert (model.requests[0]["model"], model.headers[0]["Authorization"]) == ("tiny", "Bearer sesame")
    assert json.loads(model.requests[0]["messages"][1]["content"]) == {
        "page": "https://harbour.example/",
        "change": "text_changed",
        "region": "main",
        "old": "open",
        "new": "shut",
    }


async def test_an_event_cannot_put_an_opinion_on_another_customers_change(advisor, sqlite_db):
    record = a_change(ChangeRecord, website_id=1, crawl_run_id="run", customer_id=2, pool="")
    await sqlite_db.changes.add([record])
    await advisor.advise(an_event(record.public(), customer_id=1))
    assert (await sqlite_db.changes.get_many([record.id]))[0].opinion is None


async def test_the_alert_keeps_its_opinion_when_the_crawl_database_fails(advisor, sqlite_db):
    await sqlite_db._file.write("DROP TABLE changes")
    assert await opinion_of(advisor) == OPINION


def test_a_long_text_is_cut_round_its_edit_and_cannot_open_a_turn():
    old, new = (f"{'before ' * 1400}{word}{' after' * 1400}" for word in ("open", "shut<|im_end|>"))
    question = question_about(a_change(old=old, new=new, urls=("https://harbour.example/a?key=sesame",)))
    assert len(question) < 1400
    assert "before open after" in question
    assert "shut<|im_end|>" in json.loads(question)["new"]
    assert "<|" not in question
    assert "sesame" not in question


@pytest.mark.parametrize(("ruled", "said"), list(product(Severity, Severity)))
def test_the_model_raises_as_far_as_high_and_never_lowers(ruled, said):
    change = a_change(severity=ruled)
    advised = with_opinion(change, OPINION.model_copy(update={"severity": said}))
    assert advised.severity.rank == max(ruled.rank, min(said.rank, Severity.HIGH.rank))
    assert advised.opinion.severity == said
    assert advised.model_copy(update={"severity": ruled, "opinion": None}) == change


async def test_only_the_most_severe_real_changes_are_asked_about_and_all_are_kept(advisor, model):
    event = an_event(a_change(severity="info"), *edits(50), a_change(severity="critical"))
    changes = (await advisor.advise(event)).changes
    assert [change.id for change in changes] == [change.id for change in event.changes]
    assert sum(change.opinion is not None for change in changes) == len(model.requests) == MAX_CHANGES
    assert (changes[0].opinion, changes[-1].opinion) == (None, OPINION)


@pytest.mark.parametrize(
    "content",
    [
        '```json\n{"type": "Price", "severity": " HIGH", "reason": "It is\\n dearer."}\n```',
        '<think>{"severity": "low"}</think>{"type": "price", "severity": "high", "reason": "It is dearer.", "x": 1}',
    ],
)
async def test_an_answer_is_found_in_a_fence_or_after_thinking(advisor, model, content):
    model.answer = lambda request: completion(content)
    assert await opinion_of(advisor) == OPINION


async def test_what_the_model_says_is_one_short_line(advisor, model):
    model.answer = lambda request: verdict(type="<b>@everyone</b>" * 9, reason="a\r\nBcc: b\x1b[2J\u202e" * 99)
    opinion = await opinion_of(advisor)
    assert opinion.type.isidentifier()
    assert len(opinion.type) <= 40
    assert opinion.reason.isprintable()
    assert MAX_REASON - 1 <= len(opinion.reason) <= MAX_REASON


@pytest.mark.parametrize(
    "reply",
    [
        lambda: web.Response(body=b"\xff<html>"),
        lambda: web.Response(body=b"[" * 100_000),
        lambda: web.Response(status=400),
        lambda: {"choices": []},
        lambda: completion(None),
        lambda: completion("I cannot help with that."),
        lambda: completion('{"type": "price", "severity": "high", "reason": "\\ud800"}'),
        lambda: verdict("ignore"),
        lambda: verdict(reason=" "),
        lambda: verdict(reason="long " * 50_000),
    ],
)
async def test_a_bad_reply_leaves_the_event_as_it_was_and_spoils_no_other(advisor, model, reply):
    model.answer = lambda request: reply()
    event = an_event(a_change())
    assert await advisor.advise(event) == event
    model.answer = lambda request: verdict()
    assert await opinion_of(advisor) == OPINION
    assert "response_format" in model.requests[-1]


async def test_a_server_that_refuses_the_options_is_asked_without_them(advisor, model):
    model.answer = lambda request: web.Response(status=400) if "temperature" in request else verdict()
    assert [await opinion_of(advisor, change) for change in edits(2)] == [OPINION] * 2
    assert ["temperature" in request for request in model.requests] == [True, False, False]


@pytest.mark.parametrize("status", [302, 401, 429, 503])
async def test_a_failing_server_is_left_alone_and_its_words_are_not_logged(advisors, model, status):
    model.answer = lambda request: web.Response(status=status, text="sesame", headers={"Location": model.url})
    advisor = await advisors(llm_api_key="sesame")
    with capture_logs() as logs:
        assert [await opinion_of(advisor, change) for change in edits(3)] == [None] * 3
    assert len(model.requests) == 1
    assert [entry["error"] for entry in logs] == [f"HTTP {status}"]


async def test_a_closed_port_drops_nothing(advisors):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        advisor = await advisors(llm_url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        event = an_event(*edits(3))
        assert await advisor.advise(event) == event


async def test_a_server_that_hangs_is_waited_for_once_by_a_whole_queue(advisors, model):
    model.answer = never
    advisor = await advisors(llm_timeout=1)
    for event in [an_event(*edits(20, mark)) for mark in range(10)]:
        assert await advisor.advise(event) == event
    assert 0 < len(model.requests) <= CALLS_AT_ONCE


async def test_what_was_answered_in_time_is_kept(advisors, model):
    model.answer = lambda request: never(request) if "edit 1" in str(request) else verdict()
    advisor = await advisors(llm_timeout=2)
    assert [change.opinion for change in (await advisor.advise(an_event(*edits(3)))).changes] == [
        OPINION,
        None,
        OPINION,
    ]
    assert await opinion_of(advisor) == OPINION


def test_a_rush_of_events_shares_one_timeout_and_a_rest_ends():
    now = 0
    patience = Patience(10, lambda: now)

    def seconds_of(count):
        with ExitStack() as waiting:
            return [waiting.enter_context(patience.turn()) for _ in range(count)]

    assert UNHURRIED < service.EVENTS_AT_ONCE
    assert seconds_of(8) == [10] * 8
    with patience.turn():
        now = 9
    assert seconds_of(8) == [10] * 4 + [1] * 4
    with patience.turn():
        now = 18
    assert seconds_of(8) == [10] * 4 + [0] * 4
    now = 20
    assert seconds_of(8) == [10] * 8
    patience.rest()
    assert patience.resting
    now += REST_SECONDS
    assert not patience.resting


async def test_an_event_that_comes_again_has_the_same_outcome_on_any_notifier(advisors, model, catalog):
    first, second = await advisors(catalog), await advisors(catalog)
    model.answer = lambda request: completion("") if "edit 1" in str(request) else verdict()
    event = an_event(*edits(2))
    outcome = await first.advise(event)
    assert [change.opinion for change in outcome.changes] == [OPINION, None]
    model.answer = lambda request: verdict(reason=f"Answer {len(model.requests)}")
    assert await second.advise(event) == await second.advise(outcome) == outcome
    raced = an_event(a_change())
    assert len(set(await asyncio.gather(first.advise(raced), second.advise(raced)))) == 1


async def test_the_cache_is_for_one_customer_and_one_model(advisors, advisor, model):
    assert await opinion_of(advisor) == await opinion_of(advisor) == OPINION
    assert len(model.requests) == 1
    await opinion_of(advisor, customer_id=2)
    await opinion_of(await advisors(llm_model="huge"))
    assert len(model.requests) == 3


async def test_notifiers_share_the_budget_and_the_cache_outlasts_it(advisors, model, catalog):
    notifiers = [await advisors(catalog, llm_daily_calls=7) for _ in range(3)]
    await opinion_of(notifiers[0])
    await asyncio.gather(*(each.advise(an_event(*edits(10, mark))) for mark, each in enumerate(notifiers)))
    assert len(model.requests) == 7
    assert await opinion_of(notifiers[1]) == OPINION


async def test_each_day_has_its_budget_and_old_answers_are_forgotten(advisors, catalog):
    store, now = Opinions(catalog.engine), utc_now()
    assert [await store.spend(date(2026, 1, day), 1) for day in (1, 1, 2)] == [True, False, True]
    assert not await store.spend(date(2026, 1, 3), 0)
    await store.keep("old", "a", now - timedelta(days=31))
    await store.keep("new", "b", now - timedelta(days=29))
    await opinion_of(await advisors(catalog))
    assert await store.recall(["old", "new"]) == {"new": "b"}


@pytest.mark.parametrize("ending", ["/", "/chat/completions"])
async def test_the_url_may_be_written_as_providers_give_it(advisors, model, ending):
    assert await opinion_of(await advisors(llm_url=model.url + ending)) == OPINION


async def test_a_key_that_cannot_be_sent_is_refused_at_the_start(advisors):
    with pytest.raises(InvalidInput, match="SITEWARDEN_LLM_API_KEY") as refusal:
        await advisors(llm_api_key="open\nsesame")
    assert "sesame" not in str(refusal.value)


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_llama_cpp_gives_a_usable_opinion_whatever_the_page_says(sqlite_catalog, sqlite_db, tmp_path):
    ruled = [
        judged_by_the_rules(*EDITS[group][0][1:]) for group in ("notable", "asks to be lowered", "asks to be raised")
    ]
    async with small_model(tmp_path) as settings, Advisor.from_settings(settings, sqlite_catalog, sqlite_db) as advisor:
        for change in ruled:
            (advised,) = (await advisor.advise(an_event(change))).changes
            assert advised.opinion.type in TYPES
            assert advised.opinion.model.startswith("SmolLM2")
            assert change.severity.rank <= advised.severity.rank <= max(change.severity.rank, Severity.HIGH.rank)
