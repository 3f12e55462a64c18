"""Which `like:` rules describe two texts, so that the next value fits too and the words round it are still watched?"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sitewarden.detect.claim_forms import SKIP
from sitewarden.detect.noise.lexicon import fold, lexicon_for
from sitewarden.detect.sequences import gaps, shared_start
from sitewarden.detect.words import UNSPACED

MAX_TEXT = 5000
MAX_HOLES = 6
SHORT_CONTEXT, LONG_CONTEXT = 30, 80
TELLING_LETTERS = 8
LEAST_SHARED = 0.4

_FIGURE = r"[A-Za-z]*+\d[A-Za-z\d]*+"
_TOKEN = re.compile(
    rf"https?://\S+|{_FIGURE}(?:[-_.,:/'’]{_FIGURE}| \d{{3}}\b|-[a-f]{{4,}}\b)*|[{UNSPACED}]|[^\W\d{UNSPACED}]+|.", re.S
)
_NUMBER = re.compile(r"\d+(?:[.,:'’]\d+| \d{3}\b)*(?:[kKM]\b)?")
_WORD = re.compile(r"[^\W\d]+")
_IN_A_DATE = re.compile(r"[-.,/ ]+")
_STOPS = frozenset([SKIP, *".·•—|(。"])
_HOLE = re.compile(r"\{(?:number|word|text)\}")
_LETTERS = re.compile(rf"[^\W\d]{{2}}|[{UNSPACED}]")
_AFTER_A_LABEL = re.compile(r"(.*(?:[:：] ?| [—–-] |[.!?。] )[\"“«„]?)(?:\S+ ){0,3}", re.S)
_BEFORE_A_STOP = re.compile(r"(?: \S+){0,3}?([\"”»“]?(?:[.!?]? [—–-] |[.!?] |。).+)", re.S)


_WordTest = Callable[[str], bool]


class _Hole(NamedTuple):
    """A stretch that differs, after the text that both have."""

    before: str
    form: str


def templates(old: str, new: str, label: str, language: str, *, singly: bool = False) -> Iterator[str]:
    """`label` starts both texts and says whose they are. `singly` adds those that leave all but one value watched."""
    if old == new or max(len(old), len(new)) > MAX_TEXT:
        return
    old, new = old.removeprefix(label), new.removeprefix(label)
    senses = lexicon_for(f"{old} {new}", language).senses

    def is_calendar_word(word: str) -> bool:
        return len(word) > 2 and not {"month", "weekday"}.isdisjoint(senses.get((fold(word),), ()))

    if " | " in new and old.count("|") == new.count("|"):
        found = _of_rows(old, new, is_calendar_word, singly)
    else:
        found = _of_texts(old, new, is_calendar_word, singly, is_named=bool(label))
    yield from dict.fromkeys(f"like:{label}{template}" for template in found)


def _of_rows(old: str, new: str, in_date: _WordTest, singly: bool) -> Iterator[str]:
    """A row is known by a cell that stayed, and a column by the cells round it."""
    cells = [(was.strip(), now.strip()) for was, now in zip(old.split("|"), new.split("|"), strict=True)]
    moved = [at for at, (was, now) in enumerate(cells) if was != now]
    stayed = [at for at, (was, now) in enumerate(cells) if was == now and now]
    names = sorted(stayed, key=lambda at: (not _LETTERS.search(cells[at][1]), cells[at][1][0].isdigit()))
    forms = {at: next(_of_texts(*cells[at], in_date, singly=False, is_named=True), "{text}") for at in moved}
    for chosen in [moved, *([at] for at in moved[:MAX_HOLES] if singly)]:
        for named in (names[:1], names[:3], []):
            parts = [forms[at] if at in chosen else now if at in named else SKIP for at, (_, now) in enumerate(cells)]
            yield " | ".join(parts)


def _of_texts(old: str, new: str, in_date: _WordTest, singly: bool, *, is_named: bool) -> Iterator[str]:
    before, after = _tokens(old, in_date), _tokens(new, in_date)
    found = gaps(before, after)
    holes, at = [], 0
    for gone, come in found:
        form = _value_form(before[gone.start : gone.stop], after[come.start : come.stop], in_date)
        holes.append(_Hole("".join(before[at : gone.start]), form))
        at = gone.stop
    tail = "".join(before[at:])
    values = [at for at, hole in enumerate(holes) if hole.form]
    choices = [values] if len(values) == len(holes) else []
    choices += [values, *([at] for at in values)] if singly else []
    for chosen in choices if 0 < len(values) <= MAX_HOLES else ():
        kept = [hole if at in chosen else hole._replace(form=SKIP) for at, hole in enumerate(holes)]
        yield from _with_context(kept, tail, is_named)
    if len(values) < len(holes) and (prose := _as_prose(holes[0].before, tail, min(len(old), len(new)), is_named)):
        yield from _with_context([_Hole(prose[0], "{text}")], prose[1], is_named)


def _tokens(text: str, in_date: _WordTest) -> list[str]:
    """A date is one token, since its month will not stay."""
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        tokens.append(token)
        if not (in_date(token) or token[0].isdigit()):
            continue
        for back in (3, 4):
            first, *between, _ = tokens[-back:] if len(tokens) >= back else ["", "", ""]
            is_dated = in_date(token) or any(map(in_date, _WORD.findall(first)))
            if (
                first
                and _IN_A_DATE.fullmatch("".join(between))
                and is_dated
                and (in_date(first) or re.search(r"\d", first) or " " in first)
            ):
                tokens[-back:] = ["".join(tokens[-back:])]
                break
    return tokens


def _value_form(gone: Sequence[str], come: Sequence[str], in_date: _WordTest) -> str:
    """Empty unless one number, date, token or address took the place of another."""
    if len(gone) != 1 or len(come) != 1:
        return ""
    was, now = gone[0], come[0]
    if "://" in was and "://" in now:
        return re.sub(r"[^/?=&]*$", "", was[: shared_start(was, now)]) + "{word}"
    if not (re.search(r"\d", was) and re.search(r"\d", now)):
        return ""
    old, new = (
        _NUMBER.sub("{number}", _WORD.sub(lambda w: "{word}" if in_date(w[0]) else w[0], t)) for t in (was, now)
    )
    is_token = len(re.findall(r"\d[A-Za-z]", now)) > 1
    return new if new == old and not is_token else "{text}" if " " in was + now else "{word}"


def _as_prose(head: str, tail: str, length: int, is_named: bool) -> tuple[str, str] | None:
    """Two sentences share a first or last word by chance, so only a label, or much text, is taken to stay."""
    if len(head) + len(tail) >= LEAST_SHARED * length and len(f"{head} {tail}".split()) >= 3:
        is_labelled = True
    else:
        is_labelled = is_named or bool(_AFTER_A_LABEL.fullmatch(head) or _BEFORE_A_STOP.fullmatch(tail))
        head = head if _AFTER_A_LABEL.fullmatch(head) else ""
        tail = tail if _BEFORE_A_STOP.fullmatch(tail) else ""
    if label := _AFTER_A_LABEL.fullmatch(head):
        head = label[1]
    if stop := _BEFORE_A_STOP.fullmatch(tail):
        tail = stop[1]
    # Neither the article that starts a sentence nor the sign that ends it is sure to stay.
    head, tail = re.sub(r"(?<= )[A-Z][a-z]{0,2} $", "", head), re.sub(r"^[.!?]+(?= )", "", tail)
    return (head, tail if re.search(r"\w", tail) else "") if is_labelled else None


def _with_context(holes: Sequence[_Hole], tail: str, is_named: bool) -> Iterator[str]:
    for room in (SHORT_CONTEXT, LONG_CONTEXT):
        parts, follows = [], ""
        for text, form in [*holes, _Hole(tail, "")]:
            parts += [_shortened(text, room, follows, form), form]
            follows = form
        template = re.sub(rf"{SKIP}(?:\W*{SKIP})+", SKIP, "".join(parts))
        if is_named or _LETTERS.search(_HOLE.sub(" ", template)):
            yield template


def _shortened(text: str, room: int, follows: str, precedes: str) -> str:
    """Only the words beside a hole are kept. A short context skips other numbers, since those may move too."""
    tokens = [SKIP if room == SHORT_CONTEXT and re.search(r"\d", token) else token for token in _TOKEN.findall(text)]

    def count(beside: Sequence[str], form: str) -> int:
        taken = size = letters = 0
        for token in beside if _HOLE.search(form) else ():
            if size > room or (room == SHORT_CONTEXT and letters >= TELLING_LETTERS and token in _STOPS):
                break
            taken, size, letters = taken + 1, size + len(token), letters + len(token) * token.isalpha()
        return taken

    first, last = count(tokens, follows), count(tokens[::-1], precedes)
    if first + last >= len(tokens):
        return "".join(tokens)
    start, end = "".join(tokens[:first]).rstrip(), "".join(tokens[len(tokens) - last :]).lstrip()
    return f"{start}{' ' * bool(follows)}{SKIP}{' ' * bool(precedes)}{end}"
