"""Which numbers count visits, or follow a market, and are not what the page is about?"""

import re
from collections.abc import Iterator

from sitewarden.detect.noise import cues
from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.noise.pair import NOWHERE, Excuse, Pair, differing, whole

_COUNT = re.compile(
    r"(?<![\d.,:/$€£¥+-])(?<![$€£] )\d++(?:[.,' ]\d{3}(?!\d))*+(?:[.,]\d(?= ?[km万]))?+(?: ?[km]\b"
    r"|万)?(?![.,:/-]?\d| ?[%$€£])",
    re.IGNORECASE,
)
_SENTENCE_OF_A_COUNTER = re.compile(
    r"you are (?:our |the )?(?:visitor|\S+ visitor)|(?:viewed|visited|accessed|read) \S+ times"
    r"|(?:are|is) (?:viewing|watching"
    r"|looking at)|(?:users?|members?|guests?|visitors?|people) (?:are "
    r"|currently )*online|sie sind (?:der )?(?:\S+ )?besucher"
    r"|mal (?:auf|ab)gerufen|(?:besucher|gäste|benutzer) online|consultée? \S+ fois|vous êtes le"
    r"|本日\W{0,2}\d+\W{0,3}昨日|today: \d+\W{1,3}yesterday: \d|人目の|位访"
)
_NO_COMMENTS = re.compile(
    r"\b(?:no|leave a|add a|keine|aucun|sin|nessun|geen|one|ein|un) (?=\w*(?:omment|omentar|eacti|epl))", re.I
)
_DIGIT_IMAGE = re.compile(r"\[image(?:: \d)?\] \S*(?:digit|count)\S*/\d\.(?:gif|png)")
_WORD = re.compile(r"[^\W\d_]{2,}")
_QUOTE = re.compile(r"[+−▲▼↑↓-]?\s?\d[\d.,' ]*(?<![., ])%?|[▲▼↑↓]")
_MOVEMENT = re.compile(r"[+−▲▼↑↓-] ?\d+[.,]\d+ ?%")


def _is_counter(pair: Pair, text: str, found: re.Match[str]) -> bool:
    clause, beside = pair.clause(text, found.span()), pair.beside(text, found.span())
    if cues.LIMIT(clause):
        return False
    if pair.is_marked("counter", found[0]) and len(clause) < 40 and (cues.COUNTER(clause) or not _WORD.search(clause)):
        return True
    if re.fullmatch(r"shares?", clause) and cues.COUNTER(fold(text)):
        return True  # Only beside likes or views: alone, shares are as likely a holding.
    if not _WORD.search(clause) and len(text) < 30 and any("icon" in context for context, _ in pair.block.marked):
        return True
    if _SENTENCE_OF_A_COUNTER.search(fold(text[max(0, found.start() - 60) : found.end() + 60])):
        return cues.COUNTER(beside) or len(clause) < 70
    if not pair.block.element and pair.block.key:
        return cues.COUNTER(pair.block.context) and not cues.LIMIT(pair.block.context)
    if not _WORD.search(clause):
        return cues.COUNTER(beside) and len(_WORD.findall(beside)) <= 3 and not cues.LIMIT(beside)
    # A counter is a label and a number. A sentence about visitors is content.
    before, after = fold(text[max(0, found.start() - 30) : found.start()]), fold(text[found.end() : found.end() + 30])
    is_after_label = cues.COUNTER(" ".join(before.split(",")[-1].split()[-2:])) and (
        not re.match(r" ?[a-z]{3}", after) or before.rstrip().endswith(":")
    )
    is_next = is_after_label or cues.COUNTER(" ".join(after.lstrip(" 件条次回人の").split()[:1]))
    is_sentence = (
        len(_WORD.findall(clause)) > 2
        and re.match(r"[^|·•]{0,80}?\w[.!。](?: |$)", text[found.end() : found.end() + 90]) is not None
    )
    is_next = is_next and not re.search(r"\w online\W*$", before)
    return is_next and not is_sentence and len(_WORD.findall(clause)) <= 7


def _might_count(pair: Pair) -> bool:
    words = fold(" ".join((pair.new or pair.old, pair.label, *pair.columns)))
    is_named = cues.COUNTER(words) or _SENTENCE_OF_A_COUNTER.search(words) or "online" in words
    return bool(is_named or pair.block.context or pair.block.marked)


def counters(pair: Pair) -> Iterator[Excuse]:
    if pair.setting.is_subject or not _might_count(pair):
        return
    if not pair.old or not pair.new:
        text = pair.old or pair.new
        found = _COUNT.search(text) if len(text) < 30 else None
        if found and len(_WORD.findall(text)) == 1 and cues.COUNTER(fold(text)):
            yield from whole(pair)
        return
    before, after = (
        [found for found in _COUNT.finditer(text) if _is_counter(pair, text, found)] for text in (pair.old, pair.new)
    )
    if len(before) == len(after):
        pairs = zip(before, after, strict=True)
        yield from (Excuse(_with_noun(a), _with_noun(b)) for a, b in pairs if a[0] != b[0])
    elif len(after) == 1 and not before:
        none = _NO_COMMENTS.search(pair.old)
        yield Excuse(_with_noun(none) if none else NOWHERE, _with_noun(after[0]))


def _with_noun(found: re.Match[str]) -> tuple[int, int]:
    """The noun goes with its number, since "1 comment" becomes "2 comments"."""
    noun = re.compile(r"(?:st|nd|rd|th)\b| ?[^\W\d_]+").match(found.string, found.end())
    is_counted = noun and (
        cues.COUNTER(fold(noun[0])) or re.fullmatch(r"st|nd|rd|th| (?:user|guest|member)s?", noun[0])
    )
    return found.start(), noun.end() if noun and is_counted else found.end()


def market_values(pair: Pair) -> Iterator[Excuse]:
    """Quotes in a ticker, or with their daily movement at the edge of the page. A price has no such movement."""
    if pair.setting.is_subject or not pair.block.element:
        return
    words = fold(f"{pair.label} {pair.new}")
    is_quote = cues.MARKET(words) or _MOVEMENT.search(pair.new) or re.match(r"[A-Z]{2,5}\b", pair.new)
    is_bare = len(_WORD.findall(pair.new)) <= 2 and not re.search(r"[$€£]", pair.new)
    in_ticker = "market" in pair.setting.widgets and (is_quote or is_bare)
    at_the_edge = pair.is_peripheral and cues.MARKET(words) and (len(pair.new) < 40 or _MOVEMENT.search(pair.new))
    if in_ticker or at_the_edge:
        for old, new in differing(_QUOTE, pair):
            if at_the_edge or pair.is_marked("market", new[0].strip()):
                yield Excuse(old.span(), new.span())


def digit_images(pair: Pair) -> list[Excuse]:
    is_odometer = all(_DIGIT_IMAGE.fullmatch(text) for text in (pair.old, pair.new) if text)
    return whole(pair) if is_odometer and not pair.setting.is_subject else []
