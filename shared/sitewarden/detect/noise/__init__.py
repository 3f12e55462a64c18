"""Is the difference between two blocks noise, and if not, which part of it is real?"""

import re
from dataclasses import replace
from typing import NamedTuple

from sitewarden.detect.noise import assets, calendar, clock, counters, gauges, request, seasons, widgets
from sitewarden.detect.noise.pair import Extent, Pair, Recogniser
from sitewarden.detect.sequences import shared_end, shared_start

MAX_RECOGNISED_TEXT = 20_000
"""Where the differing stretch of a block is longer, it counts as real without being searched for noise."""

WIDGETS = [
    Recogniser("It is an advertisement.", widgets.advertisements),
    Recogniser("It is a consent banner.", widgets.marked("consent")),
    Recogniser("It is a slot that rotates.", widgets.rotating),
    Recogniser("It is a list of suggestions.", widgets.suggestions),
    Recogniser("It lists who is online.", widgets.who_is_online),
    Recogniser("It is a counter drawn with images.", counters.digit_images),
    Recogniser("It is a captcha.", widgets.captchas),
    Recogniser("A calendar turned over.", calendar.month_grid),
    Recogniser("It is a weather widget.", widgets.weather),
]
"""These speak for a whole part of the page, so the links in that part are noise too."""

VALUES = [
    Recogniser("An asset was renamed to get past caches.", assets.asset_names),
    Recogniser("The copyright year moved on.", seasons.copyright_year),
    Recogniser("The greeting follows the time of day.", seasons.greeting),
    Recogniser("It is the time that the server took.", request.render_times),
    Recogniser("It identifies the request or the server.", request.request_ids),
    Recogniser("A date, time or age follows the clock.", clock.passing_time),
    Recogniser("The number of the week moved on.", seasons.week_number),
    Recogniser("It is a countdown.", seasons.countdown_boxes),
    Recogniser("It is a counter of visits or reactions.", counters.counters),
    Recogniser("It is a live market value.", counters.market_values),
    Recogniser("It is the momentary load of a machine.", gauges.system_load),
]

HOLE = "\ue000"
_ROUND_A_HOLE = re.compile(rf"[,:·•()–—]*+(?:{HOLE}[,:·•()–—]*+)+")
_MARGIN = 200


class Judgement(NamedTuple):
    is_noise: bool
    reason: str
    old: str
    new: str
    """What is left of each text without its noise."""
    covers_links: bool = False


def judge(pair: Pair) -> Judgement:
    pair = _narrowed(pair)
    if pair.before and pair.after and (pair.before.tag == "tr") != (pair.after.tag == "tr"):
        pair = replace(pair, old=pair.old.replace(" | ", " "), new=pair.new.replace(" | ", " "))
    if max(len(pair.old), len(pair.new)) > MAX_RECOGNISED_TEXT:
        return Judgement(pair.old == pair.new, "", pair.old, pair.new)
    if _is_respaced_word(pair):
        return Judgement(False, "", pair.old, pair.new)
    reasons = []
    is_noise = _bare(pair.old) == _bare(pair.new)
    for at, recogniser in enumerate([*WIDGETS, *VALUES]):
        is_widget = at < len(WIDGETS)
        if is_noise and not is_widget:
            break
        if excuses := list(recogniser.excuses(pair)):
            reasons.append(recogniser.reason)
            old, new = cut(pair.old, [e.old for e in excuses]), cut(pair.new, [e.new for e in excuses])
            pair = replace(pair, old=old, new=new)
            if is_widget and not _bare(old) and not _bare(new):
                return Judgement(True, recogniser.reason, "", "", covers_links=True)
            is_noise = _bare(old) == _bare(new)
    return Judgement(is_noise, " ".join(reasons) or "Only the spacing differs.", pair.old, pair.new)


def _is_respaced_word(pair: Pair) -> bool:
    """One space that splits or joins words or figures is an edit. Minifying takes many, and mostly between links."""
    short, long = sorted((pair.old, pair.new), key=len)
    at = shared_start(short, long)
    if not at or long != f"{short[:at]} {short[at:]}" or pair.block.links or at == len(short):
        return False
    if pair.before and pair.before.tag != pair.block.tag:
        return False
    return re.fullmatch(r"\d\d\d?", short[at - 1 : at + 3].split()[0]) is not None or (
        short[at - 1].islower() and short[at].islower()
    )


def _narrowed(pair: Pair) -> Pair:
    """Long texts less most of what they share at each end."""
    if min(len(pair.old), len(pair.new)) < 10 * _MARGIN:
        return pair
    head = max(0, shared_start(pair.old, pair.new) - _MARGIN)
    old, new = pair.old[head:], pair.new[head:]
    tail = max(0, shared_end(old, new) - _MARGIN)
    return replace(pair, old=old[: len(old) - tail], new=new[: len(new) - tail])


def cut(text: str, extents: list[Extent]) -> str:
    pieces, at = [], 0
    for start, end in sorted(extents):
        if end > max(start, at):
            pieces += [text[at:start], HOLE]
            at = end
    return "".join([*pieces, text[at:]])


def _bare(text: str) -> str:
    text = text.replace(" ", "")
    return _ROUND_A_HOLE.sub("", text).rstrip("|") if HOLE in text else text
