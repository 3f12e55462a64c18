import json

import pytest

from tests.support.processes import report_of, sitewarden


def said(*arguments, **options):
    done = sitewarden(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_import_needs_no_server_and_prints_what_the_contract_says(tmp_path):
    (file := tmp_path / "sites.csv").write_text("URL;Interval\r\na.example;Daily\r\nb.example;soon\r\n", "utf-16")
    status, printed = report_of("import", file)
    assert (status, list(printed)) == (0, ["websites", "warnings"])
    assert [(w["id"], w["url"], w["frequency"]) for w in printed["websites"]] == [(1, "https://a.example/", "1d")]
    assert printed["warnings"][0].startswith("line 3 (b.example): left out: frequency")
    status, printed = report_of("import", tmp_path / "missing")
    assert (status, printed["websites"], "No such file" in printed["error"]) == (2, [], True)


@pytest.mark.slow
def test_a_file_is_applied_with_secrets_from_the_environment_and_exported_again(tmp_path):
    (file := tmp_path / "sites.yaml").write_text("websites:\n- url: a.example\n  cookies: {id: '${SESSION}'}\n")
    refused = sitewarden("apply", file)
    assert (refused.returncode, "  line 3: cookies.id: the variable SESSION" in refused.stderr) == (2, True)
    assert said("apply", file, settings={"SESSION": "hidden"}).splitlines() == [
        "+ website 1 https://a.example/",
        '    cookies: {"id": "********"}',
        "1 added, 0 changed, 0 deleted; 0 websites unchanged.",
    ]
    said("export", "config", "--output", file)
    assert "hidden" not in file.read_text()
    plan = said("apply", "-", "--dry-run", "--prune", input=file.read_text() + "  frequency: weekly\n")
    assert plan.splitlines()[:2] == ["~ website 1 https://a.example/", "    frequency: 1h -> 1w"]
    waited = sitewarden("websites", "crawl", "a.example", "--wait")
    assert (waited.returncode, "No `sitewarden serve` is running" in waited.stderr) == (2, True)
    run = waited.stdout.splitlines()[1].split()[0]
    assert report_of("runs", "cancel", run)[1]["status"] == "cancelled"


@pytest.mark.slow
def test_websites_runs_and_changes_are_managed_on_the_stores_and_on_a_server_alike(installation, site, tmp_path):
    (token := tmp_path / "token").write_text("admin-token\n")
    local = {"settings": installation.settings}
    remote = {"settings": {"SITEWARDEN_SERVER": installation.processes[0].url, "SITEWARDEN_TOKEN_FILE": str(token)}}
    site.pages["/"] = "<p>The kettle costs nine euros.</p>"
    table = f"url,name,frequency,rate,cookies\n{site.url('/')},Shop,manual,100,id=hidden\n"
    assert said("import", "-", input=table, **local).endswith("Added 1 website.\n")
    assert "succeeded" in said("websites", "crawl", "Shop", "--wait", **local)
    assert site.seen[-1].headers["Cookie"] == "id=hidden"
    site.pages["/"] = "<p>The kettle costs twelve euros.</p>"
    said("websites", "crawl", site.url("/"), "--wait", **remote)
    assert len(said("runs", "list", "Shop", **remote).splitlines()) == 3

    [change] = report_of("changes", "list", "--website", "Shop", **remote)[1]["items"]
    assert "[-nine-]" in said("changes", "show", change["id"], **remote)
    said("changes", "acknowledge", change["id"], **remote)
    assert said("changes", "list", "--new", **remote) == ""

    edit = ("--frequency", "5 min", "--tag", "shops", "--set", "only=p", "--set", "cookies=")
    edited = json.loads(said("websites", "edit", "Shop", *edit, "--json", **remote))
    assert (edited["frequency"], edited["only"], edited["cookies"]) == ("5m", ["p"], {})
    said("websites", "pause", "Shop", **remote)
    listed = said("websites", "list", "--tag", "Shops", **remote)
    assert listed.splitlines()[1].split()[1:] == ["Shop", site.url("/"), "5m", "paused", "shops"]
    assert said("websites", "list", **local) == listed

    assert sitewarden("websites", "delete", "Shop", "999", **remote).returncode == 2
    assert said("websites", "delete", "Shop", **remote) == "Deleted 1 website.\n"
    token.write_text("wrong\n")
    assert "valid token" in sitewarden("websites", "list", **remote).stderr
