"""Is an edit of the text itself an attack: another payee, a hidden link, an intruder's signature?

These rules come before the recognisers of noise, so a class name such as `advert` hides none of it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sitewarden.detect.addresses import is_elsewhere
from sitewarden.detect.document import Block, Document
from sitewarden.detect.noise.cues import Cue
from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.noise.pair import Pair
from sitewarden.detect.security.payment import destinations, labelled_destinations
from sitewarden.severity import Severity

BOAST = Cue(
    r"(?:h[a4]ck[e3]d|[o0]wn[e3]d|pwn[e3]d|d[e3]f[a4]c[e3]d) by\b(?<!\bowned by)|greet[sz] to|was here\b.*\bhack"
    r"|(?:site|server|you|security) (?:has |have |is |was |got )?(?:been )?(?:hacked|pwned|defaced|seized)"
    r"|we (?:own|pwn) you|we have (?:all )?(?:of )?your (?:data|files)|your security is (?:weak|low|zero|a joke)"
    r"|your (?:files|data|database)s? (?:are|has been|have been|is) (?:encrypted|stolen)|взломан|hackeado por"
    r"|piraté par"
)

Grade = tuple[str, Severity, str]
"""A type, a severity and a reason."""


@dataclass(frozen=True)
class Before:
    """What the old page held anywhere."""

    document: Document
    url: str

    @cached_property
    def links(self) -> frozenset[str]:
        return frozenset(link for block in self.document.blocks for link in block.links)

    @cached_property
    def hosts(self) -> frozenset[str]:
        return frozenset(link.split("/")[2] for link in self.links if link.startswith(("http://", "https://")))

    @cached_property
    def text(self) -> str:
        return "\n".join(block.text for block in self.document.blocks)

    @cached_property
    def destinations(self) -> set[str]:
        return destinations("\n".join([self.text, *self.links]))

    @cached_property
    def hidden_marks(self) -> frozenset[str]:
        return frozenset(block.context for block in self.document.blocks if block.hidden and block.context)


def _destinations(block: Block | None) -> set[str]:
    return destinations(" ".join((block.text, *block.links))) if block and block.tag != "img" else set()


def _payment_destination(pair: Pair, before: Before) -> Grade | None:
    was, now = _destinations(pair.before), _destinations(pair.after)
    is_new = bool(now - was) and bool(was - now or now - before.destinations)
    if not is_new and pair.after and (named := labelled_destinations(pair.new, pair.label)):
        is_new = not now and bool(named - labelled_destinations(pair.old, pair.label))
    return (
        ("payment_destination_changed", Severity.HIGH, "The page names another destination for money.")
        if is_new
        else None
    )


def _hidden_link(pair: Pair, before: Before) -> Grade | None:
    block = pair.after
    if not block or not block.hidden or block.context in before.hidden_marks or "consent" in block.context:
        return None
    if any(is_elsewhere(link, before.url) and link.split("/")[2] not in before.hosts for link in block.links):
        return "hidden_link_added", Severity.HIGH, "A link to another site is hidden from visitors."
    return None


def _boast(pair: Pair, before: Before) -> Grade | None:
    """A line of its own that claims the site. A headline about some other break-in is longer, or is a link."""
    if not pair.after or len(pair.new) > 60 or (pair.after.links and pair.after.tag != "h1"):
        return None
    found = BOAST.pattern.search(fold(pair.new))
    if found and found.start() <= 10 and not BOAST(fold(before.text)):
        return "page_defaced", Severity.CRITICAL, "The page carries what looks like an intruder's signature."
    return None


RULES: list[Callable[[Pair, Before], Grade | None]] = [_boast, _payment_destination, _hidden_link]


def tampering(pair: Pair, before: Before) -> Grade | None:
    return next((grade for rule in RULES if (grade := rule(pair, before))), None)
