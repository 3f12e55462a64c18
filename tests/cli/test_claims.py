from tests.support.processes import report_of
from tests.support.site import html


def test_check_mutes_a_part_and_alerts_on_noise_that_matters(site):
    def check(motto, views):
        site.pages["/"] = html(f"<q>{motto}</q></p><p>{views} views")
        code, report = report_of(
            "check", site.url(), "--rate", "1000", "--mute", "q", "--matters", "like:{number} views"
        )
        return code, [(change["severity"], change["new"]) for change in report["changes"]]

    assert check("Fair winds", 120) == (0, [])
    assert check("Calm seas", 120) == (0, [("info", "Calm seas")])
    assert check("Calm seas", 135) == (1, [("low", "135 views")])


def test_diff_takes_both_kinds_of_rule_and_refuses_to_mute_a_security_change(tmp_path):
    for name, views in (("old", 120), ("new", 135)):
        (tmp_path / name).write_text(html(f"{views} views"))
    files = "diff", tmp_path / "old", tmp_path / "new"
    assert report_of(*files, "--mute", "main", "--matters", "text:views")[0] == 1
    code, report = report_of(*files, "--mute", "type:form_added")
    assert (code, "cannot be muted" in report["error"]) == (2, True)
