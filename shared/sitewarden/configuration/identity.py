"""Which stored website does an entry of a file stand for? Ids differ between installations, so files have none."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

from sitewarden.urls import normalise
from sitewarden.websites import Website, WebsiteSettings

_Keys = tuple[Hashable, ...]


def _keys(website: WebsiteSettings, follow_moves: bool) -> _Keys:
    """From the best evidence to the least. None matches nothing."""
    url, name, only = normalise(website.url), website.name, frozenset(website.only)
    twin = (website.alert_when, website.ignore, website.tags, website.frequency, website.max_depth, website.render)
    return (
        (url, name, only, twin),
        (url, name, only),
        (url, name) if name or follow_moves else None,
        (url, only, frozenset(() if follow_moves else website.alert_when)),
    )


def pair(wanted: Sequence[WebsiteSettings], stored: Sequence[Website], *, follow_moves: bool) -> dict[int, Website]:
    """By the index in `wanted`; no website is paired twice. With `follow_moves`, a name may have got another URL."""
    open_entries = {index: _keys(entry, follow_moves) for index, entry in enumerate(wanted)}
    free = {website.id: (website, _keys(website, follow_moves)) for website in stored}
    pairs = {}
    for rank in range(4):
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for number, (_, keys) in free.items():
            waiting[keys[rank]].append(number)
        for index, keys in list(open_entries.items()):
            if keys[rank] is not None and (queue := waiting.get(keys[rank])):
                pairs[index] = free.pop(queue.popleft())[0]
                del open_entries[index]
    if follow_moves:
        entries = _by_lone_name([(index, wanted[index]) for index in open_entries])
        websites = _by_lone_name([(number, website) for number, (website, _) in free.items()])
        pairs |= {index: free[websites[name]][0] for name, index in entries.items() if name in websites}
    return pairs


def _by_lone_name(numbered: Sequence[tuple[int, WebsiteSettings]]) -> dict[str, int]:
    named = defaultdict(list)
    for number, website in numbered:
        named[website.name].append(number)
    return {name: numbers[0] for name, numbers in named.items() if name and len(numbers) == 1}
