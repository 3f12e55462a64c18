"""Is a reply with status 200 not the page at all, but an error, a challenge, a notice of maintenance or nothing?"""

import re
from typing import NamedTuple

from sitewarden.detect import security
from sitewarden.detect.addresses import is_elsewhere
from sitewarden.detect.document import Block, Document
from sitewarden.detect.findings import excerpt
from sitewarden.detect.noise.cues import Cue
from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.recall import recalled
from sitewarden.detect.report import surviving_share
from sitewarden.detect.security.alarm import Alarm, Sides
from sitewarden.detect.security.payment import destinations
from sitewarden.detect.tampering import BOAST
from sitewarden.severity import Severity

MAX_TROUBLE_TEXT = 2500
"""Of the main text. A longer page is about errors, and is not one."""
MAX_FIRST_TROUBLE_TEXT = 500
"""With no baseline to tell them apart, only a very short page is taken for trouble."""

CHALLENGE = "a bot challenge"
CHALLENGE_SOURCE = re.compile(
    r"https?://(?:[^/]+/(?:cdn-cgi/challenge-platform|_Incapsula_Resource|\.within\.website|\.well-known/\w*captcha)"
    r"|(?:[\w-]+\.)*(?:challenges"
    r"\.cloudflare\.com|captcha-delivery\.com|awswaf\.com|px-cdn\.net|hcaptcha\.com|recaptcha\.net"
    r"|google\.com/recaptcha))\b"
)
_THREAT = Cue(r"your (?:web)?site is (?:now )?(?:owned|ours)|pay us\b|ransom|lose (?:the|your) (?:data|files)")
"""Too common to mean an intruder on any page, but no error page says it."""


class _Kind(NamedTuple):
    name: str
    cue: Cue


_KINDS = [
    _Kind(
        CHALLENGE,
        Cue(
            r"just a moment|checking (?:if |that )?(?:your browser|the site connection)|attention required"
            r"|access denied"
            r"|(?:verif\w+|confirm|prove|sure) (?:that )?you(?: are|'re) (?:a |not a )?(?:human|robot|bot)|bot detect"
            r"|are you (?:a )?(?:human|robot)|unusual traffic|you have been blocked|pardon our interruption"
            r"|press & hold"
            r"|ddos.?(?:protection|guard)|enable javascript and cookies|request (?:unsuccessful|blocked|rejected)"
            r"|you are (?:now )?in (?:line|(?:a|the) queue)|^waiting room$"
            r"|url was rejected|human verification|security check|complete the captcha|too many requests"
            r"|rate.?limit(?:ed| exceeded)",
            r"zugriff verweigert|dass sie ein mensch|accès refusé|vous êtes (?:un )?humain|acceso denegado"
            r"|no eres un robot",
            r"доступ запрещ|вы не робот|проверка браузера|アクセスが拒否|人机验证|安全验证",
        ),
    ),
    _Kind(
        "a maintenance page",
        Cue(
            r"(?:under|for|undergoing|scheduled|performing(?: some)?|site|planned) maintenance"
            r"|maintenance (?:mode|in progress)"
            r"|^maintenance$|(?:be (?:right )?back|back online) (?:soon|shortly)|be right back"
            r"|temporarily (?:unavailable|down|offline)",
            r"wartungsarbeiten|wartungsmodus|vorübergehend nicht|en maintenance|maintenance en cours|en mantenimiento",
            r"em manutenção|in manutenzione|in onderhoud|przerwa techniczna|технические работы"
            r"|техническое обслуживание",
            r"メンテナンス中|维护中|系统维护|維護中|점검 ?중",
        ),
    ),
    _Kind(
        "an error page",
        Cue(
            r"(?:error|http|status)\W{0,3}[45]\d\d\b"
            r"|[45]\d\d\W{1,3}(?:error|forbidden|not found|bad|service|internal|gateway)"
            r"|(?:page|file) (?:was |could )?not (?:be )?found|not found$|server error|service (?:is )?unavailable"
            r"|bad gateway|gateway time.?out|something went wrong|error (?:has )?occurred|(?:fatal|critical|database"
            r"|application|unexpected|runtime|parse|internal) error|error establishing|(?:could not|unable to|can't"
            r"|cannot) connect"
            r"|too many connections|traceback \(most|sqlstate|whitelabel error|uncaught exception|no healthy upstream"
            r"|upstream connect error|^(?:error|oops|forbidden)\W*$|^\$\.(?:errors?|fault)\b",
            r"seite nicht gefunden|fehler (?:ist )?aufgetreten|serverfehler|datenbankfehler"
            r"|page (?:introuvable|non trouvée)",
            r"erreur (?:est survenue|interne|serveur)|página no encontrada|error interno|página não encontrada"
            r"|erro interno",
            r"pagina non trovata|pagina niet gevonden|страница не найдена|ошибка сервера|произошла ошибка",
            r"ページが見つかりません|エラーが発生|页面不存在|服务器错误|오류가 발생",
        ),
    ),
]


class Trouble(NamedTuple):
    kind: str
    said: str
    """The block that gave it away."""
    text: str = ""

    def __str__(self) -> str:
        return f"the reply is {self.kind}" + (f": “{excerpt(self.text, 300)}”" if self.text else "")


def _main(document: Document) -> list[Block]:
    return list(filter(_is_main, document.blocks))


def _is_main(block: Block) -> bool:
    return block.region in ("title", "main", "form") and not block.hidden and block.tag != "img"


def _is_short(document: Document) -> bool:
    size = 0
    for block in filter(_is_main, document.blocks):
        size += len(block.text)
        if size > MAX_TROUBLE_TEXT:
            return False
    return True


def might_be_trouble(document: Document) -> bool:
    """A quick test that spares most pages the reading of their baseline."""
    if len(document.blocks) > 2000 or document.kind in ("pdf", "redirect"):
        return False
    return _is_short(document) and _signs(document) is not None


@recalled
def _kinds_named(text: str) -> list[_Kind]:
    folded = fold(text)
    return [kind for kind in _KINDS if kind.cue(folded)]


def _signs(document: Document) -> Trouble | None:
    blocks = _main(document)
    first = [b for b in document.blocks[:40] if b.tag == "h1"] + blocks[:8]
    named = [(block, _kinds_named(block.text[:400])) for block in first]
    for kind in _KINDS:
        for block, kinds in named:
            if kind in kinds and not block.text.endswith((": null", ": false", ": []", ": 0")):
                return Trouble(kind.name, block.text, " ".join(dict.fromkeys(each.text for each in blocks)))
    if any(
        fact.kind in ("script", "frame", "refresh") and CHALLENGE_SOURCE.match(fact.value) for fact in document.facts
    ):
        return (
            Trouble(CHALLENGE, "")
            if sum(len(block.text) for block in blocks) < 150 and not document.links[1:]
            else None
        )
    has_content = any(block.region != "title" and not block.hidden for block in document.blocks)
    return None if has_content or any(fact.kind == "bytes" for fact in document.facts) else Trouble("empty", "")


def trouble_in(document: Document, baseline: Document | None) -> Trouble | None:
    """Both documents are read without the user's rules, which would hide what the page says."""
    trouble = _signs(document) if might_be_trouble(document) else None
    if trouble is None:
        return None
    text = "\n".join(block.text for block in document.blocks)
    if (
        BOAST(fold(text))
        or _THREAT(fold(text))
        or destinations(text) - destinations("\n".join(b.text for b in baseline.blocks) if baseline else "")
    ):
        return None
    if trouble.kind != CHALLENGE and baseline and _hides_a_new_site(document, baseline):
        return None
    if trouble.kind == "empty":
        # An application that scripts draw has no text of its own, and a list may really have run empty.
        was_empty = baseline is None or not any(b.region != "title" and not b.hidden for b in baseline.blocks)
        is_blank = not document.facts and not document.blocks and document.kind in ("html", "text")
        had_facts = baseline is None or bool(baseline.facts or baseline.blocks)
        return trouble if (is_blank and had_facts) or (not was_empty and document.kind == "html") else None
    if baseline is None:
        is_bare = (
            sum(len(block.text) for block in document.blocks) <= MAX_FIRST_TROUBLE_TEXT and len(document.links) < 3
        )
        return trouble if is_bare and _opens_with(document, trouble) else None
    before, after = ([block for block in _main(each) if block.region != "title"] for each in (baseline, document))
    if any(block.text == trouble.said for block in baseline.blocks) or _keeps_its_subject(before, after, trouble):
        return None
    return trouble if surviving_share(before, after) < 0.4 else None


def _hides_a_new_site(document: Document, baseline: Document) -> bool:
    hidden = (link for block in document.blocks if block.hidden for link in block.links if link.count("/") > 2)
    known = {link.split("/")[2] for link in baseline.links}
    return any(link.split("/")[2] not in known for link in hidden)


def _opens_with(document: Document, trouble: Trouble) -> bool:
    """A status page may mention an outage. A page that is one says so first."""
    headings = [block.text for block in document.blocks if block.region == "title" or block.tag == "h1"]
    is_data = document.kind != "html" and len(document.blocks) > 3
    if re.fullmatch(r"(?:scheduled |planned |site )?maintenance|security check", fold(trouble.said)):
        return False
    return not is_data and (not trouble.said or trouble.said in (headings or [document.blocks[0].text]))


def _keeps_its_subject(before: list[Block], after: list[Block], trouble: Trouble) -> bool:
    """Under its old heading, "closed for maintenance" is the page's news. So is the one line of a status page."""
    if trouble.kind == CHALLENGE:
        return False
    headings = [{block.text for block in blocks if block.tag == "h1"} for blocks in (before, after)]
    return bool(headings[0] & headings[1]) and 2 * len(after) > len(before)


def error_kind(document: Document) -> Trouble:
    """For a reply whose status already says that it is trouble."""
    return _signs(document) or Trouble("an error page", "")


def claim_in(document: Document, baseline: Document) -> Block | None:
    """The block of an error reply in which an intruder claims the site. A template may also list headlines."""
    known = {block.text for block in baseline.blocks}
    is_bare = _is_short(document) and set(document.links).isdisjoint(baseline.links)
    for block in document.blocks:
        if block.text in known or block.hidden or (block.links and block.tag != "h1" and not is_bare):
            continue
        # Error pages repeat the address that was asked for.
        text = fold(re.sub(r"\S*/\S*", "", block.text[:400]))
        boast = BOAST.pattern.search(text)
        if (is_bare and (boast or _THREAT(text))) or (boast and boast.start() <= 10 and len(text) <= 60):
            return block
    return None


def alarms_behind(trouble: Trouble, sides: Sides) -> list[Alarm]:
    """What an intruder could do from a page that calls itself an error: load, ask for or send to something foreign."""

    def is_foreign(alarm: Alarm) -> bool:
        found = alarm.finding
        if not found.new or not found.severity.at_least(Severity.HIGH) or CHALLENGE_SOURCE.match(found.new):
            return False
        if found.type.startswith(("inline_script", "event_handler")):
            # A challenge is made of code, so there only code that sends the visitor away counts.
            leaves = re.search(r"location(?:\.href|\.replace|\.assign)?\s*[=(]\s*.https?:", found.new)
            return bool(leaves) or (trouble.kind != CHALLENGE and "another site" in found.reason)
        return found.type == "sensitive_field_added" or is_elsewhere(found.new, sides.url)

    return list(filter(is_foreign, security.alarms(sides)))
