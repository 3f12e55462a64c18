import asyncio
from pathlib import Path

import pytest
from aiohttp import FormData

from tests.support.browser import PHONE, assert_accessible, dashboard, expect
from tests.support.dashboard import HOSTILE, signed_in

SAMPLES = Path(__file__).parents[2] / "shared/configuration/samples"
TABLE = "url,name,frequency\nhttps://a.example/,A,5 min\nftp://b.example/,B,1h\nhttps://c.example/,C,\n"


def send(api, content, query="", **options):
    return api("POST", f"/import?{query}", data=content, **options)


async def names(api, path="/websites", **options):
    return [item["name"] for item in (await api("GET", path, **options))["items"]]


async def test_the_good_rows_are_added_and_the_bad_one_is_named(api):
    imported = await send(api, TABLE, "frequency=daily&tag=new")
    assert imported["websites"] == (await api("GET", "/websites"))["items"]
    assert [(w["name"], w["frequency"], w["tags"]) for w in imported["websites"]] == [
        ("A", "5m", ["new"]),
        ("C", "1d", ["new"]),
    ]
    [warning] = imported["warnings"]
    assert warning.startswith("line 3 (B): left out: url: 'ftp://b.example/' has the scheme")


async def test_a_form_is_not_read_as_the_file_in_it(api):
    (form := FormData()).add_field("file", TABLE, filename="sites.csv")
    assert "--data-binary" in (await send(api, form, expect=415))["detail"]
    assert await names(api) == []


async def test_a_mended_file_adds_only_what_was_left_out(api):
    await send(api, TABLE)
    again = await send(api, TABLE.replace("ftp", "https").replace("5 min", "10 min") + "c.example/?utm_source=x,D,\n")
    assert [row["outcome"] for row in again["rows"]] == ["present", "added", "present", "present"]
    assert again["warnings"][1:] == [
        "line 2 (A): it is website 1 already, which keeps its own `frequency`",
        "line 5 (D): it repeats line 4, and is not added again",
    ]
    assert await names(api) == ["A", "C", "B"]


async def test_a_dry_run_a_strict_import_and_a_useless_file_add_nothing(api):
    preview = await send(api, TABLE, "dry_run=true")
    assert (preview["websites"], [row["outcome"] for row in preview["rows"]]) == ([], ["added", "left_out", "added"])
    assert "\nline 3 (B): left out" in (await send(api, TABLE, "strict=true", expect=422))["detail"]
    assert "\nline 1: left out" in (await send(api, "nothing here", expect=422))["detail"]
    assert await names(api) == []


async def test_a_backup_brings_its_channels_once_and_no_secret_shows(api):
    backup = (SAMPLES / "changedetection-0.60.zip").read_bytes()
    imported = await send(api, backup)
    websites = {website["name"]: website for website in imported["websites"]}
    channels = {channel["id"]: channel["name"] for channel in (await api("GET", "/channels"))["items"]}
    assert [channels[websites[name]["notify"][0]["channel_id"]] for name in ("News", "Kettle", "Notices")] == [
        "Imported ntfys",
        "Imported jsons",
        "desk@council.example",
    ]
    assert (websites["Rates"]["enabled"], websites["Rates"]["tags"]) == (False, ["needs-review"])
    assert "sample" not in str(imported)
    await api("PATCH", f"/websites/{websites['Rates']['id']}", {"only": ["$.rates"], "enabled": True})
    again = await send(api, backup)
    assert (again["websites"], again["channels"], len(await names(api, "/channels"))) == ([], [], 3)


async def test_a_lost_filter_is_named_even_if_the_whole_page_is_watched_already(api):
    await send(api, "a.example")
    imported = await send(api, "url: https://a.example/\nfilter: [ocr]")
    assert (imported["websites"], "the filter 'ocr' is not carried over" in imported["warnings"][-1]) == ([], True)


async def test_an_address_that_cannot_be_a_channel_is_named_by_its_scheme(api):
    imported = await send(api, "url,notify\na.example,posts://hooks.example/secret-path; Nobody\n")
    assert imported["websites"][0]["notify"] == []
    assert "no channel 'Nobody'" in imported["warnings"][0]
    assert "its posts:// address" in imported["warnings"][0]
    assert "secret-path" not in str(imported)


async def test_a_password_in_a_refused_url_is_not_repeated(api):
    imported = await send(
        api, "a.example\nftp://ada:hunter2@[b.example/\nhttps://ada:hunter2@c d.example/\nada:hunter2@e.example"
    )
    assert "hunter2" not in str(imported)


async def test_our_yaml_is_imported_without_the_secrets_that_it_points_to(api, monkeypatch):
    monkeypatch.setenv("KEY", "of the server")
    text = "websites:\n- {url: a.example, headers: {X-Key: '${KEY}'}}\n- {url: b.example, cookies: {a: '********'}}\n"
    websites = (await send(api, text + "- c.example\n"))["websites"]
    assert [(w["enabled"], w["headers"], w["cookies"]) for w in websites] == [
        (on, {}, {}) for on in (False, False, True)
    ]


async def test_a_customer_stays_within_its_own_websites_and_rights(api):
    await send(api, TABLE)
    customer = await api("POST", "/customers", {"name": "Other", "quotas": {"websites": 2, "shortest_frequency": "2h"}})
    text = "url,frequency,rate,proxy\na.example,5m,,\nb.example,,999,\nc.example,,,http://proxy.example\n"
    over = await send(api, text + "d.example,,,ops\ne.example,,,", token=customer["token"], expect=403)
    assert ("quota" in over["detail"], await names(api, token=customer["token"])) == (True, [])
    imported = await send(api, text, token=customer["token"])
    assert [row["outcome"] for row in imported["rows"]] == ["added", "left_out", "paused"]
    assert [(w["frequency"], w["proxy"]) for w in imported["websites"]] == [("2h", None)] * 2


async def test_imports_at_the_same_moment_add_each_website_once(api, replica):
    replies = await asyncio.gather(*(send(each, TABLE) for each in (api, await replica(), api)))
    assert sorted(len(reply["websites"]) for reply in replies) == [0, 0, 2]


async def test_the_page_previews_and_then_adds(api):
    visitor = await (await signed_in(api)).open("/import")
    await visitor.press("Preview", pasted=TABLE.replace(",A,", ',"{}",'.format(HOSTILE.replace('"', '""'))))
    assert visitor.texts(".import-rows b") == ["B", HOSTILE, "C"]
    assert await names(api) == []
    sealed = visitor.values("[name=preview]", "value")[0]
    await visitor.press("Add 2 websites")
    assert (visitor.texts("h1"), await names(api)) == (["Added 2 websites"], [HOSTILE, "C"])

    other = await signed_in(api, (await api("POST", "/customers", {"name": "Other"}))["token"])
    form = {"csrf": (await other.open("/import")).values("[name=csrf]", "value")[0]}
    for preview in (sealed, "x", "é"):
        await other.open("/import/confirm", 422, "POST", data=form | {"preview": preview})
        assert "out of date" in other.texts(".error")[0]


async def test_the_page_keeps_what_was_typed_when_it_refuses(api):
    visitor = await (await signed_in(api)).open("/import")
    await visitor.press("Preview", 422, pasted="a.example", frequency="often")
    assert (visitor.texts("textarea"), "is not a frequency" in visitor.texts(".fault")[0]) == (["a.example"], True)
    form = FormData({"csrf": visitor.values("[name=csrf]", "value")[0]})
    form.add_field("file", b"\xd0\xcf\x11\xe0", filename="sites.xls")
    await visitor.open("/import", 422, "POST", data=form)
    assert "save the sheet as CSV" in visitor.texts(".error")[0]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", **PHONE}], ids=["desktop", "phone"])
async def test_a_backup_is_imported_in_a_browser(api, options):
    async with dashboard(api, **options) as page:
        await page.goto("/import")
        await assert_accessible(page)
        await page.get_by_label("Choose a file").set_input_files(SAMPLES / "changedetection-0.60.zip")
        await page.get_by_role("button", name="Preview").click()
        await expect(page.get_by_text("pages are fetched with GET")).to_be_visible()
        await assert_accessible(page)
        await page.get_by_role("button", name="Add 9 websites").click()
        await expect(page.get_by_role("heading", name="Added 9 websites")).to_be_visible()
    assert len(await names(api)) == 9
