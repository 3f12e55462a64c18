"""Which values tell of the request, such as its cost and its id, and not of the page?"""

import re
from collections.abc import Iterator

from sitewarden.detect.addresses import looks_random
from sitewarden.detect.noise import cues
from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.noise.pair import Excuse, Pair, differing

_SECONDS = r"s|secs?|seconds?|sek\w*|secondes?|segundos?|second[io]|сек\w*|с|秒|초"
_MILLISECONDS = r"ms|msecs?|µs|μs|millise\w+|мс|ミリ秒|毫秒"
_TIMING = re.compile(
    rf"(?<![\d.,])(?:\d+(?:[.,]\d+)? ?(?:{_MILLISECONDS})|\d{{1,2}}[.,]\d+ ?(?:{_SECONDS}))(?![a-zа-я])", re.IGNORECASE
)
_COST = re.compile(
    r"(?<![\d.,])\d+(?:[.,]\d+)?(?= ?(?:[kmg]i?b\b|(?:\w+ )?(?:quer|abfragen|requêtes|consultas|запрос)))"
    r"|(?:(?<=queries: )|(?<=load: ))\d+(?:[.,]\d+)?",
    re.IGNORECASE,
)
_MEASURED = re.compile(
    r"generat|render|took|execut|quer|elapsed|served|(?:page|created|loaded|processed) in|(?:page|load) (?:load|time)"
    r"|results? (?:\(|in)|generiert|erstellt in|ladezeit|génér|generad|gerad|генер|処理時間|生成|耗时|用时"
)
_TIMING_FIELD = re.compile(
    r"(?:.* )?(?:took|elapsed|qtime|uptime)\b.*"
    r"|(?:query|render|execution|exec|processing|response|generation|request) ?"
    r"(?:time|duration|ms)(?: ?(?:ms|s|seconds|millis))?|(?:duration|time|latency) ms"
)
_NUMBER_AT_END = re.compile(r"(?<=: )\"?\d[\d.e+-]*\s?\w{0,2}\"?$")
_TOKEN = re.compile(r"[\w+/=.:~@-]{6,}(?<![.:])", re.ASCII)
_NAMED_ID = re.compile(r"(?:request|req|ray|trace|correlation|session|span)[ _-]?id\W*$|(?:token|nonce)\W*$")
_MACHINE = re.compile(
    r"(?:(?<=served by )|(?<=served by: )|(?<=server: )|(?<=node: )|(?<=host: )|(?<=pod: )|(?<=instance: ))"
    r"[a-z][a-z.-]*\d[\w.-]*|(?:(?<=your ip: )|(?<=your ip is )|(?<=your ip address: )"
    r"|(?<=your ip address is ))[\da-f.:]+",
    re.IGNORECASE,
)


def render_times(pair: Pair) -> Iterator[Excuse]:
    if pair.setting.is_subject:
        return
    if not pair.block.element and _TIMING_FIELD.fullmatch(pair.block.context):
        yield from (Excuse(old.span(), new.span()) for old, new in differing(_NUMBER_AT_END, pair))
        return
    if not _TIMING.search(pair.new):
        return
    words = fold(pair.new)
    in_footer = pair.block.region == "footer" and (cues.TIMING(words) or len(words) < 40)
    # "Renders a frame in 12 ms" is a claim, and is given in rounder figures than a measurement.
    is_precise = re.search(r"\d[.,]\d\d", words) or re.search(r"\b(?:page|seite|quer\w+|request|results?)\b", words)
    if in_footer or (_MEASURED.search(words) and (is_precise or len(words) < 25)):
        for pattern in (_TIMING, _COST):
            yield from (Excuse(old.span(), new.span()) for old, new in differing(pattern, pair))


def request_ids(pair: Pair) -> Iterator[Excuse]:
    """A checksum, a voucher and a tracking number look random too, so a token needs a word that says what it is."""
    for old, new in differing(_TOKEN, pair):
        beside = pair.beside(pair.new, new.span())
        is_random = looks_random(old[0]) or looks_random(new[0])
        is_named = _NAMED_ID.search(beside.strip()) and re.search(r"\d", new[0]) and re.search(r"\d", old[0])
        is_bare = new[0] == pair.new and (pair.block.hidden or pair.block.region == "footer")
        if is_named or (is_random and (is_bare or (cues.REQUEST(beside) and len(beside) < 50))):
            yield Excuse(old.span(), new.span())
    yield from (Excuse(old.span(), new.span()) for old, new in differing(_MACHINE, pair))
