import pytest

from tests.support.processes import report_of, sitewarden
from tests.support.site import html

PAGE = """<title>Harbour office</title><header>Harbour trust</header><nav><a href="/tides">Tides</a></nav>
<main><h1>Notices</h1><p>Payment destination: account A</p><p>Berths are given out in the order of arrival.</p>
<p>Pilots board at the outer buoy, day and night.</p><p>Fuel is sold at the east quay until dusk.</p>
<form action="/charge" method="post"><input name="card"></form></main>
<aside><h2>Dredging starts soon</h2><div class="calendar">November 2026</div></aside><footer>Write to us</footer>"""


@pytest.fixture
def diff(tmp_path):
    def run(old, new, *options):
        for name, text in (("old", old), ("new", new)):
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return report_of("diff", tmp_path / "old", tmp_path / "new", *options)

    return run


@pytest.mark.parametrize(
    ("old", "new", "kind", "region", "severity"),
    [
        ("November", "December", "text_changed", "aside", "info"),
        ("Dredging starts soon", "Regatta is postponed", "text_changed", "aside", "low"),
        ("Harbour office", "Port office", "title_changed", "title", "low"),
        ("Harbour trust", "Harbour board", "text_changed", "header", "low"),
        (">Tides", ">Weather", "text_changed", "navigation", "low"),
        ("Write to us", "Talk to us", "text_changed", "footer", "low"),
        ("/charge", "https://collect.example/c", "form_action_changed", "form", "high"),
        ("<main>", '<script src="//collect.example/s.js"></script><main>', "external_script_added", "script", "high"),
        ("account A", "account B", "payment_destination_changed", "main", "high"),
        (
            PAGE,
            "<title>Ours now</title><h1>This site has a new owner</h1><p>Greetings</p>",
            "page_replaced",
            "main",
            "critical",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_each_kind_of_edit_has_its_type_region_and_severity(diff, old, new, kind, region, severity):
    code, report = diff(PAGE, PAGE.replace(old, new), "--url", "https://harbour.example/")
    first = report["changes"][0]
    assert (first["type"], first["region"], first["severity"]) == (kind, region, severity)
    assert (code, report["status"], report["run"]) == (
        (0, "same", None) if severity == "info" else (1, "changed", None)
    )


def test_a_payment_destination_is_shown_as_just_that_and_no_state_is_kept(diff, tmp_path):
    [change] = diff(PAGE, PAGE.replace("account A", "account B"))[1]["changes"]
    assert (change["old"], change["new"]) == ("Payment destination: account A", "Payment destination: account B")
    assert not (tmp_path / "data").exists()


def test_rules_types_and_dates_are_taken_into_account(diff):
    edited = PAGE.replace("Write to us", "Talk to us")
    assert [diff(PAGE, edited, *rule)[0] for rule in (("--ignore", "footer"), ("--only", "main"))] == [0, 0]
    text = html("Цена прежняя")
    assert diff(text.encode("koi8-r"), text, "--old-type", "text/html; charset=koi8-r")[0] == 0
    dates = ("--old-date", "2027-03-01T09:00:00Z", "--new-date", "Tue, 02 Mar 2027 10:30:00 GMT")
    assert diff(html("As of 2027-03-01 09:00"), html("As of 2027-03-02 10:30"), *dates)[0] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--old-date", "yesterday"], "--old-date"), (["--only", ">>"], ">>"), (["--url", "x y"], "x y")],
)
def test_bad_input_is_trouble_with_its_name(diff, options, cause):
    code, report = diff(PAGE, PAGE, *options)
    assert (code, report["status"], cause in report["error"]) == (2, "error", True)


def test_a_missing_or_oversized_file_is_trouble(tmp_path):
    (tmp_path / "large").write_bytes(bytes(20_000_001))
    assert "No such file" in report_of("diff", tmp_path / "none", tmp_path / "large")[1]["error"]
    assert "limit of 20,000,000 bytes" in report_of("diff", tmp_path / "large", tmp_path / "large")[1]["error"]


def test_two_addresses_are_printed_whole(tmp_path):
    for name, action in (("old", "https://shop.example/charge"), ("new", "https://collect.example/c")):
        (tmp_path / name).write_text(PAGE.replace("/charge", action))
    printed = sitewarden("diff", tmp_path / "old", tmp_path / "new").stdout
    assert "  [-https://shop.example/charge-]\n  {+https://collect.example/c+}\n" in printed
