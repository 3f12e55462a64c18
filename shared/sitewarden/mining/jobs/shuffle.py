"""How do the values that many tasks give under one key come together? By map and reduce, and by joining groups."""

from collections import defaultdict
from collections.abc import AsyncIterable, Callable, Hashable, Iterable
from functools import partial
from operator import itemgetter
from typing import TypeVar
from zlib import crc32

from sitewarden.mining.jobs.engine import PARTS, Engine

Input = TypeVar("Input")
V = TypeVar("V", bound=Hashable)
T = TypeVar("T")


def _mapped(mapper: Callable[[Input], Iterable[tuple[str, V]]], inputs: list[Input]) -> set[tuple[str, V]]:
    return {pair for each in inputs for pair in mapper(each)}


def _dealt(*pieces: set[tuple[str, V]]) -> list[set[tuple[str, V]]]:
    parts: list[set[tuple[str, V]]] = [set() for _ in range(PARTS)]
    for piece in pieces:
        for pair in piece:
            parts[crc32(pair[0].encode()) % PARTS].add(pair)
    return parts


def _reduced(reducer: Callable[[Iterable[set[V]]], T], *pieces: set[tuple[str, V]]) -> T:
    groups: defaultdict[str, set[V]] = defaultdict(set)
    for piece in pieces:
        for key, value in piece:
            groups[key].add(value)
    return reducer(groups.values())


async def map_reduce(
    engine: Engine,
    inputs: AsyncIterable[list[Input]],
    mapper: Callable[[Input], Iterable[tuple[str, V]]],
    reducer: Callable[[Iterable[set[V]]], T],
) -> list[T]:
    """The reducer runs once for each part of the keys, on the values of each key there."""
    pieces = [await engine.submit(partial(_mapped, mapper, some)) async for some in inputs]
    dealt = [await engine.submit(_dealt, *pieces[start::PARTS]) for start in range(min(PARTS, len(pieces)))]
    del pieces
    results = []
    for part in range(PARTS):
        shares = [await engine.submit(itemgetter(part), each) for each in dealt]
        results.append(await engine.submit(partial(_reduced, reducer), *shares))
    return [await engine.fetch(result) for result in results]


def joined(groups: Iterable[Iterable[str]]) -> list[list[str]]:
    """Groups that share a member are one. Each is sorted, and the largest come first."""
    heads: dict[str, str] = {}

    def head(member: str) -> str:
        while (above := heads.setdefault(member, member)) != member:
            heads[member] = heads[above]
            member = above
        return member

    for group in groups:
        first, *others = map(head, group)
        for other in others:
            heads[head(other)] = head(first)
    found = defaultdict(list)
    for member in sorted(heads):
        found[head(member)].append(member)
    return sorted(found.values(), key=lambda group: (-len(group), group[0]))
