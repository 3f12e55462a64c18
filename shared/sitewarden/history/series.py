"""Which numbers on a page moved from snapshot to snapshot?"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from statistics import median
from typing import NamedTuple

from sitewarden.detect import Capture, Rules, Unreadable
from sitewarden.detect.reading import read
from sitewarden.history.figures import Figure, Source, figures_of
from sitewarden.ids import derived_id
from sitewarden.wording import cut

MAX_SERIES = 50
MAX_FIGURES = 200_000
"""Shared out evenly among the captures."""

_Key = tuple[tuple[str, ...], tuple[str, ...]]


class Track(NamedTuple):
    id: str
    label: str
    unit: str
    source: Source
    values: dict[int, Decimal]
    """By the place of the capture, for those that have it."""


def tracks_of(captures: Sequence[Capture], selector: str | None) -> list[Track]:
    """Oldest first. With a selector, the one number that it selects, whether it moved or not."""
    found, language = [], ""
    for capture in captures:
        figures: list[Figure] = []
        with suppress(Unreadable):
            document = read(capture, Rules(only=(selector,) if selector else ()))
            figures = [*islice(figures_of(document), MAX_FIGURES // max(20, len(captures)))]
            language = document.language or language
        found.append(figures)
    if selector:
        firsts = {at: min(some, key=lambda figure: figure.source) for at, some in enumerate(found) if some}
        return [_track(derived_id(selector), selector, firsts, language)] if firsts else []
    tracks = [_track(*matched, language) for matched in _matched(found)]
    moved = [track for track in tracks if len(set(track.values.values())) > 1]
    moved.sort(key=lambda track: (track.source, -len(track.values)))
    # A shop says its price in its product data, and again in its text.
    products = [track.values for track in moved if track.source is Source.PRODUCT]
    return [track for track in moved if track.source is Source.PRODUCT or track.values not in products][:MAX_SERIES]


def _matched(found: list[list[Figure]]) -> list[tuple[str, str, dict[int, Figure]]]:
    """A figure is known by its owners only where it must be, since a heading may be reworded."""
    counted = (Counter(key for figure in some for key in _keys(figure)) for some in found)
    shared = {key for counts in counted for key, count in counts.items() if count > 1}
    matched: defaultdict[tuple[_Key, int], dict[int, Figure]] = defaultdict(dict)
    for at, some in enumerate(found):
        seen: Counter[_Key] = Counter()
        for figure in some:
            keys = _keys(figure)
            seen[key := next((key for key in keys if key not in shared), keys[-1])] += 1
            matched[key, seen[key]][at] = figure
    return [
        (derived_id(*name, *owners, number), _label(figures[max(figures)].label, "".join(owners[-1:]), number), figures)
        for ((name, owners), number), figures in matched.items()
        if len(figures) > 1
    ]


def _keys(figure: Figure) -> list[_Key]:
    """The shortest first."""
    return [(figure.name, figure.owners[:count]) for count in range(len(figure.owners) + 1)]


def _label(label: str, owner: str, number: int) -> str:
    label = label if owner[:80] in label else f"{cut(owner, 60)}: {label}"
    return cut(label, 150) + (f" ({number})" if number > 1 else "")


def _track(track_id: str, label: str, figures: dict[int, Figure], language: str) -> Track:
    plain = [abs(figure.value) for figure in figures.values() if figure.value == figure.small and figure.value]
    usual, last = median(plain) if plain else None, figures[max(figures)]
    values = {at: _value(figure, usual, language) for at, figure in figures.items()}
    return Track(track_id, label, last.unit, last.source, values)


def _value(figure: Figure, usual: Decimal | None, language: str) -> Decimal:
    """`1.859` is settled by the number's other values, or else by the page's language."""
    if figure.value == figure.small:
        return figure.value
    is_small = usual * usual < abs(figure.value * figure.small) if usual else _decimal_mark(language) in figure.text
    return figure.small if is_small else figure.value


def _decimal_mark(language: str) -> str:
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return get_decimal_symbol(Locale.parse(language.replace("-", "_")))
    except (ValueError, TypeError, UnknownLocaleError):
        return "none"
