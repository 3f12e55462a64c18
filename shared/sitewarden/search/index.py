"""How is a search answered? From the cache, or by asking every shard and merging what they find."""

from prometheus_client import Counter

from sitewarden.audience import Audience
from sitewarden.lru import Lru
from sitewarden.search.query import Query, parse_query
from sitewarden.search.results import MAX_RESULTS, PAGE_SIZE, Results
from sitewarden.search.shards import Answer, Ask, Hit, Shards

CACHE_BYTES = 32_000_000

_SEARCHES = Counter("sitewarden_searches", "Searches, by how they were answered", ["outcome"])
_CACHED, _WHOLE, _PARTIAL = map(_SEARCHES.labels, ("cached", "whole", "partial"))


class Index:
    def __init__(self, shards: Shards, cache_bytes: int = CACHE_BYTES) -> None:
        self._shards = shards
        self._cache_bytes = cache_bytes
        self._cache = Lru[Results](cache_bytes)
        self._edition: object = None

    async def search(self, text: str, audience: Audience, offset: int = 0, limit: int = PAGE_SIZE) -> Results:
        if (edition := await self._shards.edition()) != self._edition:
            self._edition, self._cache = edition, Lru(self._cache_bytes)
        # If the index moves meanwhile, the results go into the cache that has been dropped.
        cache, key = self._cache, (text, audience.name, offset, limit)
        if results := cache.get(key):
            _CACHED.inc()
            return results
        results = await self._find(parse_query(text), audience, offset, min(offset + limit, MAX_RESULTS))
        (_PARTIAL if results.partial else _WHOLE).inc()
        if not results.partial:
            cache.put(key, results, 3 * len(results.json) + 8 * len(text))
        return results

    async def _find(self, query: Query, audience: Audience, start: int, end: int) -> Results:
        if not (query.terms or query.sites):
            return Results(query, [], 0, None, corrected=False, partial=False)
        ask = Ask(query, end, start)
        while True:
            answers, partial = await self._shards.ask(ask, audience)
            hits, total = _merged(answers)
            corrections = [answer.correction for answer in answers if answer.correction]
            # The word as it was typed may be in the part that is missing.
            if not total and corrections and not partial:
                ask = ask._replace(query=min(corrections).query, corrects=False)
            elif len(hits) < min(end, total) and ask.wanted < MAX_RESULTS:
                ask = ask._replace(wanted=min(3 * ask.wanted, MAX_RESULTS))
            else:
                following = end if end < min(total, MAX_RESULTS) else None
                return Results(ask.query, hits[start:end], total, following, not ask.corrects, partial)


def _merged(answers: list[Answer]) -> tuple[list[Hit], int]:
    """A text, or a URL that several websites hold, takes one place: that of its best hit, with its first URL."""
    found = sorted([hit for answer in answers for hit in answer.hits], key=lambda hit: -hit.score)
    # Below the last hit of a shard that has more, the order is not known.
    floor = max((answer.hits[-1].score for answer in answers if 0 < len(answer.hits) < answer.total), default=0)
    by_text: dict[str, Hit] = {}
    links = set()
    for hit in found:
        if hit.link not in links:
            links.add(hit.link)
            best = by_text.setdefault(hit.digest, hit)
            if hit.seniority < best.seniority:
                by_text[hit.digest] = hit._replace(score=best.score, snippet=best.snippet)
    total = sum(answer.total for answer in answers) - len(found) + len(by_text)
    return [hit for hit in by_text.values() if hit.score >= floor], total
