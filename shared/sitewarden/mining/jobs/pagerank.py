"""How likely is someone who follows links at random to be on each page? Power iteration, over parts of the graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitewarden.mining.jobs.engine import Engine, Result

DAMPING = 0.85
TOLERANCE = 1e-9
"""Of the sum of all ranks' movements in one round. It takes at most 132 rounds."""

Ranks = NDArray[np.float64]


class Links(NamedTuple):
    """Distinct links between numbered pages. All those from one page are in one part."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]


def _passed_on(links: Links, ranks: Ranks) -> Ranks:
    shares = ranks / np.maximum(np.bincount(links.sources, minlength=len(ranks)), 1)
    return np.bincount(links.targets, shares[links.sources], len(ranks)).astype(np.float64, copy=False)


async def pagerank(engine: Engine, pages: int, parts: Sequence[Result[Links]]) -> Ranks:
    """They add up to 1. A page without links passes its rank on to all pages alike."""
    ranks = np.full(pages, 1 / max(pages, 1))
    while pages:
        shared = await engine.share(ranks)
        moved = np.zeros(pages)
        for passed in [await engine.submit(_passed_on, part, shared) for part in parts]:
            moved += await engine.fetch(passed)
        moved *= DAMPING
        moved += (1 - moved.sum()) / pages
        is_settled = np.abs(moved - ranks).sum() < TOLERANCE
        ranks = moved
        if is_settled:
            break
    return ranks
