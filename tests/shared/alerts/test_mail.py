import pytest
import trustme
from selectolax.lexbor import LexborHTMLParser

from sitewarden.alerts import Alert, Failure, Senders
from sitewarden.errors import InvalidInput
from sitewarden.messages import Opinion
from sitewarden.settings import Settings, load_settings
from tests.support.alerts import PUBLIC_URL, a_channel, an_alert, an_event
from tests.support.providers import MailServer
from tests.support.records import a_change
from tests.support.site import tls

LOGIN = ("ana@example.com", "p/ss word")
IN_URL = "ana%40example.com:p%2Fss%20word"

pytestmark = pytest.mark.filterwarnings("ignore::Warning:aiosmtpd")


@pytest.fixture
def authority(tmp_path, monkeypatch):
    (made := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return made


async def send(url, alert=None):
    settings = Settings(smtp_url=url, mail_from="Wächter <alerts@warden.example>", public_url=PUBLIC_URL + "/")
    async with Senders.from_settings(settings) as senders:
        return await senders.send(a_channel("email", to="bo@example.com"), alert or an_alert())


async def received(alert):
    with MailServer() as server:
        assert await send(server.url, alert) is None
    [mail] = server.mails
    assert server.recipients == ["bo@example.com"]
    return mail, mail.get_body(["plain"]).get_content(), LexborHTMLParser(mail.get_body(["html"]).get_content())


async def test_a_mail_has_both_parts_a_word_diff_and_a_link():
    opinion = Opinion(type="closure", severity="high", reason="Ships cannot berth.", model="small")
    change = a_change(old="The pier is open today.", new="The pier is fermé today.", severity="high", opinion=opinion)
    mail, text, page = await received(an_alert(a_change(old=None), change))
    assert mail["Subject"].startswith("[high] 2 changes on harbour.example: Edited. ")
    assert mail["Subject"].endswith("Was: The pier is open today. Now: The pier is fermé today.")
    assert (mail["From"], mail["Message-ID"]) == ("Wächter <alerts@warden.example>", "<delivery-1@warden.example>")
    assert "- The pier is open today.\r\n+ The pier is fermé today." in text
    assert (page.css_first("del").text(), page.css_first("ins").text()) == ("open", "fermé")
    assert page.css_first("del").parent.text().strip() == "The pier is openfermé today."
    assert page.css_first("a").attributes["href"] == (link := f"{PUBLIC_URL}/changes/{change.id}")
    assert link in text
    assert all("The model's opinion (high): Ships cannot berth." in part for part in (text, page.text()))


async def test_page_text_adds_no_header_and_no_markup():
    text = '=?utf-8?q?=0D=0ABcc:_x@example.com?=\r\nBcc: y@example.com\r\n.\r\n<a href="x">a</a><img src=x>\u202e'
    mail, plain, page = await received(an_alert(a_change(reason=text, new=text, urls=(f"https://a.example/{text}",))))
    assert ("Bcc" in mail, "\n" in mail["Subject"], "\u202e" in plain, "\nBcc" in plain) == (False,) * 4
    assert [node.text() for node in page.css("a, img")] == ["See the change"]
    assert '<a href="x">a</a>' in page.css_first("ins").text()


async def test_a_long_digest_is_cut_and_an_edit_deep_in_a_block_is_shown():
    filler = "Berths are given out in order. " * 300
    changes = [a_change(old=f"{filler}open {filler}", new=f"{filler}shut {filler}") for _ in range(40)]
    events = (an_event(*changes), an_event(website_id=2, website_url="https://quay.example/"))
    mail, text, page = await received(Alert("digest-1", events, digest=True))
    assert "Digest: 41 changes on 2 websites" in mail["Subject"]
    assert (text.count("order. shut Berths"), len(page.css("ins")), "And 11 more changes." in text) == (30, 30, True)
    assert len(page.html) < 100_000
    assert f"See them all: {PUBLIC_URL}/" in text
    assert page.css("a")[-1].attributes["href"] == f"{PUBLIC_URL}/"


async def test_a_digest_says_when_each_change_was_seen_and_a_prompt_alert_does_not():
    event = an_event(a_change(detected_at="2026-03-04T06:07:00+01:00"))
    _, text, page = await received(Alert("digest-1", (event,), digest=True))
    assert all("4 Mar 2026, 05:07 UTC" in part for part in (text, page.text()))
    assert "2026" not in (await received(Alert("delivery-1", (event,))))[1]


async def test_two_addresses_are_each_shown_whole():
    old, new = "https://shop.example/pay/charge", "https://collect.example/pay/c"
    _, _, page = await received(an_alert(a_change(old=old, new=new)))
    assert f"Was: {old} Now: {new}" in " ".join(page.text().split())


@pytest.mark.parametrize("reason", ["The page is gone: HTTP 404 Not Found.", "é" * 90, "x" * 90])
async def test_a_subject_arrives_as_written_however_it_is_folded(reason):
    mail, _, _ = await received(an_alert(a_change(reason=reason, old=None, new=None, urls=())))
    assert mail["Subject"] == f"[low] 1 change on harbour.example: {reason}"


@pytest.mark.parametrize(("scheme", "option"), [("smtp+starttls", "tls_context"), ("smtps", "ssl_context")])
async def test_tls_with_a_login_needs_the_right_password_and_a_trusted_certificate(authority, scheme, option):
    with MailServer(LOGIN, **{option: tls(authority)}) as server:
        assert await send(f"{scheme}://{IN_URL}@127.0.0.1:{server.port}") is None
        refused = await send(f"{scheme}://ana:wrong@127.0.0.1:{server.port}")
    assert (refused.reason[:8], refused.transient, len(server.mails)) == ("SMTP 535", False, 1)
    with MailServer(LOGIN, **{option: tls(trustme.CA())}) as server:
        failure = await send(f"{scheme}://{IN_URL}@127.0.0.1:{server.port}")
    assert ("certificate is not valid" in failure.reason, server.mails) == (True, [])


async def test_starttls_is_never_downgraded():
    with MailServer(LOGIN) as server:
        failure = await send(f"smtp+starttls://{IN_URL}@127.0.0.1:{server.port}")
    assert ("STARTTLS" in failure.reason, server.mails) == (True, [])


@pytest.mark.parametrize(("refusal", "transient"), [("451 Greylisted", True), ("550 No such user", False)])
async def test_a_refusal_is_told_in_the_servers_words(refusal, transient):
    with MailServer() as server:
        server.refusal = refusal
        assert await send(server.url) == Failure(f"SMTP {refusal[:3]}: {refusal[4:]}", transient)


async def test_a_server_that_is_down_is_worth_waiting_for_and_none_at_all_is_not():
    assert (await send(MailServer().url)).transient
    assert await send(None) == Failure("SITEWARDEN_SMTP_URL is not set, and e-mail needs it", False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SMTP_URL", "mail.example:25"),
        ("SMTP_URL", "smtps://ana:hunter2/x@mail.example"),
        ("SMTP_URL", "smtp://mail.example?starttls=hunter2"),
        ("MAIL_FROM", "Ana\nBcc: b@example.com <a@example.com>"),
        ("PUBLIC_URL", "warden.example"),
        ("LLM_URL", "https://ana:hunter2@model.example/v1"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"SITEWARDEN_{name}", value)
    with pytest.raises(InvalidInput, match=f"SITEWARDEN_{name}: it must") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)
