"""The example plug-in, really installed, and some that are broken."""

import subprocess
import sys
from pathlib import Path

import pytest

from sitewarden.detect import Capture, Rules, Unreadable, compare
from sitewarden.detect.formats import plugins
from tests.support.processes import report_of
from tests.support.site import html, reply

EXAMPLE = Path(__file__).parents[4] / "examples/sitewarden-ical"
REGATTA = "UID:1\r\nSUMMARY:Regatta\\, all\r\n  classes\r\nDTSTART;TZID=Europe/Oslo:20310607T100000\r\nURL:/regatta"
DREDGING = "UID:2\r\nSUMMARY:Dredging\r\nDTSTART;VALUE=DATE:20310701\r\nLOCATION:North pier"


def calendar(*events, stamp="20260101T000000Z"):
    entries = "".join(f"BEGIN:VEVENT\r\nDTSTAMP:{stamp}\r\n{event}\r\nEND:VEVENT\r\n" for event in events)
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{entries}END:VCALENDAR\r\n"


def write_plugin(folder, name, reads, code):
    (folder / f"{name}.py").write_text(f"from sitewarden.formats import Item\n{code}")
    (about := folder / f"{name}-1.dist-info").mkdir()
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[sitewarden.formats]\n{reads} = {name}:read\n")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("plugins")
    options = ["--offline", "--no-cache", "--no-build-isolation", "--python", sys.executable, "--target", target]
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", *options, EXAMPLE], check=True)
    write_plugin(target, "broken", "text/vcard", "import a_missing_library")
    return {"PYTHONPATH": str(target)}


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    def plug_in(code, name="mine"):
        write_plugin(tmp_path, name, ".mine", code)
        monkeypatch.syspath_prepend(tmp_path)
        plugins._installed.cache_clear()

    yield plug_in
    sys.modules.pop("mine", None)
    plugins._installed.cache_clear()


def changes(old, new, url="https://harbour.example/a.MINE?b=c.d"):
    return [(finding.old, finding.new) for finding in compare(Capture(url, old), Capture(url, new), Rules())]


def test_diff_reports_the_one_event_that_moved(installed, tmp_path):
    (old := tmp_path / "old").write_text(calendar(REGATTA, DREDGING))
    (new := tmp_path / "new").write_text(calendar(DREDGING, REGATTA.replace("T10", "T14"), stamp="20260202T000000Z"))
    code, report = report_of("diff", old, new, "--url", "https://harbour.example/events.ics", settings=installed)
    told = "Regatta, all classes, from 2031-06-07 {}:00 Europe/Oslo"
    assert (code, [(c["old"], c["new"]) for c in report["changes"]]) == (1, [(told.format(10), told.format(14))])


def test_check_follows_a_calendars_links_and_a_broken_plug_in_fails_only_its_pages(installed, site):
    site.pages = {
        "/": html("Home", "/events", "/card", "/cut.ics", "/notes.ics"),
        "/events": reply(body=calendar(REGATTA), content_type="text/calendar; charset=utf-8"),
        "/regatta": html("The regatta"),
        "/card": reply(body="BEGIN:VCARD", content_type="text/vcard"),
        "/cut.ics": reply(body=calendar(REGATTA)[:-20], content_type="text/plain"),
        "/notes.ics": reply(body="These are notes on the calendar.", content_type="text/plain"),
    }
    run = report_of("check", site.url(), "--depth", 2, "--rate", 100, settings=installed)[1]["run"]
    failures = {failure["url"].removeprefix(site.origin): failure["reason"] for failure in run["failures"]}
    assert (run["status"], run["pages_processed"], set(failures)) == ("partial", 4, {"/card", "/cut.ics"})
    assert "the plug-in broken failed on text/vcard: ModuleNotFoundError" in failures["/card"]
    assert "the calendar breaks off" in failures["/cut.ics"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("", "AttributeError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def read(source): yield Item('a'); 1 / 0", "ZeroDivisionError"),
        ("def read(source): return source.text", "must give `Item`s"),
        ("def read(source): return [Item('a', links='/b')]", "must give `Item`s"),
        ("def read(source): return [Item(source.data)]", "TypeError"),
    ],
)
def test_a_faulty_plug_in_is_named_with_the_cause(plug_in, code, cause):
    plug_in(code)
    with pytest.raises(Unreadable, match=f"the plug-in mine failed on .mine: .*{cause}"):
        changes(b"open", b"shut")
    assert changes(b"open", b"shut", "https://harbour.mine/") == [("open", "shut")]


def test_an_endless_plug_in_meets_the_limit(plug_in, monkeypatch):
    monkeypatch.setattr(plugins, "MAX_ITEMS", 100)
    plug_in("def read(source):\n while True: yield Item('')")
    with pytest.raises(Unreadable, match="more than 100 items"):
        changes(b"open", b"shut")


def test_two_plug_ins_for_one_type_are_both_named(plug_in):
    plug_in("", "first")
    plug_in("", "second")
    with pytest.raises(Unreadable, match="first and second"):
        changes(b"open", b"shut")


def test_items_that_share_a_key_hide_no_edit(plug_in):
    plug_in("def read(source): return [Item(part, key='same') for part in source.text.split(',')]")
    assert changes(b"pier open,quay open", b"pier shut,quay open") == [("pier open", "pier shut")]


def test_html_neither_reaches_a_plug_in_nor_looks_for_one(plug_in):
    plug_in("raise SystemExit")
    assert changes(b"<p>open</p>", b"<p>shut</p>") == [("open", "shut")]
    assert plugins._installed.cache_info().misses == 0
