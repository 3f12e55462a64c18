"""Which differences of a link's or an image's address leave it pointing at the same thing?"""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from sitewarden.detect.addresses import is_asset, without_build
from sitewarden.detect.noise import passage
from sitewarden.detect.noise.mentions import find_mentions
from sitewarden.detect.noise.moments import DAY, Stamp
from sitewarden.detect.noise.pair import Excuse, Pair, Setting, differing

_ADDRESS = re.compile(r"https?://[^\s\"]+")
_SHARD = re.compile(r"(?<=://)([a-z-]*)\d{1,2}(?=\.[^/.]+\.)")


def asset_names(pair: Pair) -> Iterator[Excuse]:
    for old, new in differing(_ADDRESS, pair):
        if (pair.block.tag == "img" or is_asset(new[0])) and _asset(old[0]) == _asset(new[0]):
            yield Excuse(old.span(), new.span())


def _asset(url: str) -> str:
    return _SHARD.sub(r"\1", without_build(url))


def is_same_target(old: str, new: str, setting: Setting) -> bool:
    """Whether two links differ only by a build's hash, or by parameters that follow the clock."""
    if old == new or (is_asset(new) and _asset(old) == _asset(new)):
        return True
    (address, _, before), (other, _, after) = old.partition("?"), new.partition("?")
    pairs = parse_qsl(before, keep_blank_values=True), parse_qsl(after, keep_blank_values=True)
    if address != other or [name for name, _ in pairs[0]] != [name for name, _ in pairs[1]]:
        return False
    return all(a == b or _follows_clock(a, b, setting) for (_, a), (_, b) in zip(*pairs, strict=True))


def _follows_clock(old: str, new: str, setting: Setting) -> bool:
    stamps = []
    for value in (old, new):
        mentions = find_mentions(value, setting.new.language) if len(value) < 60 else []
        if len(mentions) != 1 or mentions[0].end - mentions[0].start < len(value) - 1:
            return False
        stamps.append(mentions[0].moment)
    before, after = stamps
    if not (setting.times and isinstance(before, Stamp) and isinstance(after, Stamp)):
        return False
    if after.times and not after.is_round:
        return passage.keeps_pace(before, after, setting.times, passage.CACHED)
    return passage.keeps_pace(before, after, setting.times, DAY / 24)
