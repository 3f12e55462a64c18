"""Where do a series' points, its line and its labels go? In percent, so that the plot takes any width."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import NamedTuple

from sitewarden_api.history.numbers import Point

STEPS = 4


class Dot(NamedTuple):
    x: float
    y: float
    point: Point


class Plot(NamedTuple):
    dots: list[Dot]
    line: str
    """A value holds until the next snapshot, so the line goes in steps. It breaks where the number was missing."""
    levels: list[tuple[float, Decimal]]
    times: list[tuple[float, str]]
    decimals: int


def plot_of(points: Sequence[Point]) -> Plot:
    values = [point.value for point in points if point.value is not None]
    levels = _levels(min(values), max(values))
    start, span = points[0].at, points[-1].at - points[0].at

    def height(value: Decimal) -> float:
        return round(float(100 * (levels[-1] - value) / (levels[-1] - levels[0])), 2)

    dots, line, is_drawing = [], [], False
    for point in points:
        x = round(100 * ((point.at - start) / span), 2) if span else 50
        line += [f"H{x}"] if is_drawing else []
        if point.value is not None:
            dots.append(Dot(x, y := height(point.value), point))
            line.append(f"V{y}" if is_drawing else f"M{x} {y}")
        is_drawing = point.value is not None
    pattern = "%d %b %Y" if span > timedelta(days=3) else "%d %b %H:%M" if span > timedelta(minutes=5) else "%H:%M:%S"
    times = [(x, f"{start + span * x / 100:{pattern}}") for x in ((0.0, 50.0, 100.0) if span else (50.0,))]
    decimals = max(len(f"{value:f}".partition(".")[2]) for value in values)
    return Plot(dots, "".join(line), [(height(level), level) for level in levels], times, decimals)


def _levels(least: Decimal, most: Decimal) -> list[Decimal]:
    """Round numbers, from below the least to above the most."""
    rough = max((most - least) or abs(most) / 10 or Decimal(1), abs(most).scaleb(-20)) / STEPS
    step = next(step for times in (1, 2, 5, 10) if (step := Decimal(times).scaleb(rough.adjusted())) >= rough)
    first, last = int((least / step).to_integral(ROUND_FLOOR)), int((most / step).to_integral(ROUND_CEILING))
    margin = first == last
    return [number * step for number in range(first - margin, last + margin + 1)]
