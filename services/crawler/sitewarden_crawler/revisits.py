"""When is a page of an adaptive website worth another visit?"""

from math import expm1

from sitewarden.crawldb.records import Tempo

HOUR = 3600.0
WEEK = 168 * HOUR
SHORTEST = HOUR
LONGEST = 2 * WEEK
FIRST = Tempo(changes=1, seconds=WEEK)

# What is left of the evidence after one more visit, so that a page which wakes up is noticed.
_KEPT = 0.75
# A half would give the least delay if rates were known. They are not, and a page that has changed at every visit
# shows how quick it is only to quicker visits.
_RATE_POWER = 0.6
_RANK_POWER = 1 / 8


def observed(tempo: Tempo, seconds: float, changed: bool) -> Tempo:
    """A visit cannot count the changes since the last, so it adds their expected number, given at least one."""
    expected = max(tempo.changes / tempo.seconds * seconds, 1e-9)
    changes = expected / -expm1(-expected) if changed else 0
    # A visit out of turn says less, and wears out less of what is known.
    kept = _KEPT ** min(1, seconds / interval(tempo, rank=1))
    return Tempo(max(kept * tempo.changes + changes, 1e-3), kept * tempo.seconds + seconds)


def interval(tempo: Tempo, rank: float) -> float:
    """A week for a page that changes weekly; half that for a start page, and up to half as much again for the least."""
    for_rank = min(1.5, 0.5 / min(1, max(rank, 1e-9)) ** _RANK_POWER)
    for_rate: float = (WEEK * tempo.changes / tempo.seconds) ** -_RATE_POWER
    return min(LONGEST, max(SHORTEST, WEEK * for_rate * for_rank))
