"""Which parts of a page are filled by something other than its author?"""

import re
from collections.abc import Callable, Iterator

from sitewarden.detect.document import Block
from sitewarden.detect.noise import cues
from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.noise.pair import NOWHERE, Excuse, Extent, Pair, differing, whole

AD_NETWORK = re.compile(
    r"https?://(?:[\w-]+\.)*(?:doubleclick\.net|googlesyndication\.com|googleadservices\.com|adnxs\.com"
    r"|criteo\.(?:com|net)"
    r"|taboola\.com|outbrain\.com|amazon-adsystem\.com|adform\.net|carbonads\.net|buysellads\.(?:com|net)"
    r"|ethicalads\.io)/"
)
_WORD = re.compile(r"[^\W\d]{2,}")
_TEMPERATURE = re.compile(r"[−-]?(?<!\d)\d{1,3}(?:[.,]\d)? ?(?:°|℃|℉)")


def marked(mark: str) -> Callable[[Pair], Iterator[Excuse]]:
    """A recogniser for all that the markup puts under a mark."""

    def excuses(pair: Pair) -> Iterator[Excuse]:
        blocks = [block for block in (pair.before, pair.after) if block]
        if not any(block.context or block.marked for block in blocks) or mark not in pair.setting.widgets:
            return
        if all(mark in block.context.split() for block in blocks):
            yield from whole(pair)
            return
        yield from (Excuse(extent, NOWHERE) for extent in _extents(pair.old, pair.before, mark))
        yield from (Excuse(NOWHERE, extent) for extent in _extents(pair.new, pair.after, mark))

    return excuses


def _extents(text: str, block: Block | None, mark: str) -> Iterator[Extent]:
    for context, part in block.marked if block else ():
        if part and mark in context.split() and (start := text.find(part)) >= 0:
            yield start, start + len(part)


def _is_labelled(pair: Pair, cue: cues.Cue) -> bool:
    """Whether each text opens with the cue as a label, or the block before is nothing but that label."""
    if pair.setting.is_subject:
        return False
    if pair.old and pair.new and cue.pattern.fullmatch(fold(pair.label).strip(" :")):
        return True
    labels = [
        fold(re.split(r" ?[:：|·–—-] |(?<=[a-z])(?=[A-Z])", text[:60])[0]) for text in (pair.old, pair.new) if text
    ]
    return all(cue.pattern.fullmatch(label) for label in labels)


def advertisements(pair: Pair) -> Iterator[Excuse]:
    blocks = [block for block in (pair.before, pair.after) if block]
    if _is_labelled(pair, cues.ADVERT) or all(map(_leads_to_ad_network, blocks)):
        return iter(whole(pair))
    return iter(()) if _is_repriced(pair) else marked("advert")(pair)


def _is_repriced(pair: Pair) -> bool:
    """Another advertisement has other words. A classified one at a lower price does not."""
    is_same = pair.old != pair.new and re.sub(r"[\d.,]+", "", pair.old) == re.sub(r"[\d.,]+", "", pair.new)
    return is_same and not pair.block.links and re.search(r"[$€£¥]", pair.new) is not None


def _leads_to_ad_network(block: Block) -> bool:
    return len(block.text) < 200 and bool(block.links) and all(AD_NETWORK.match(link) for link in block.links)


def rotating(pair: Pair) -> Iterator[Excuse]:
    return iter(whole(pair)) if _is_labelled(pair, cues.ROTATING) else marked("rotating")(pair)


def suggestions(pair: Pair) -> Iterator[Excuse]:
    """Which items are suggested is noise. The same item with another price is not."""
    is_same_item = pair.old and re.sub(r"[\d.,]+", "", pair.old) == re.sub(r"[\d.,]+", "", pair.new)
    is_edited = (
        is_same_item and pair.before and pair.before.links == pair.block.links and len(_WORD.findall(pair.new)) > 1
    )
    return iter(()) if is_edited and pair.old != pair.new and pair.block.tag != "img" else marked("suggested")(pair)


def weather(pair: Pair) -> Iterator[Excuse]:
    # In the main text, a forecast or a warning is likely what the user came for.
    if pair.is_peripheral or pair.block.tag == "img" or _TEMPERATURE.search(pair.new) or len(pair.new) < 25:
        yield from marked("weather")(pair)
    if pair.is_peripheral and len(pair.new) < 50 and not pair.setting.is_subject:
        yield from (Excuse(old.span(), new.span()) for old, new in differing(_TEMPERATURE, pair))


def who_is_online(pair: Pair) -> Iterator[Excuse]:
    return iter(
        whole(pair) if pair.old and pair.new and _is_labelled(pair, cues.ONLINE) and not pair.new[-1].isdigit() else ()
    )


def captchas(pair: Pair) -> Iterator[Excuse]:
    is_picture = pair.block.tag == "img" and all("captcha" in text.lower() for text in (pair.old, pair.new))
    return iter(whole(pair)) if is_picture else marked("captcha")(pair)
