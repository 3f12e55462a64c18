"""Which pages fill a large index? Generated ones, of the manuals' own paragraphs, stored as a crawler would."""

import json
import random
import time
from collections.abc import Sequence
from html import escape
from pathlib import Path

from sitewarden.crawldb.records import Page
from sitewarden.crawldb.sqlite import SqliteCrawlDb
from sitewarden.detect import Capture
from sitewarden.page_keys import page_key
from sitewarden_crawler.replies import Shelf
from sitewarden_indexer.follower import OVERLAP_SECONDS

PARAGRAPHS_A_PAGE = 12
LINKS_A_PAGE = 3
PAGES_AT_ONCE = 1000
SITE = "https://generated.example"


def _page(number: int, paragraphs: Sequence[str]) -> tuple[str, str, str]:
    """Its title, text and HTML. A page keeps to one stretch of a manual, so it has a subject."""
    draw = random.Random(number)
    start = draw.randrange(len(paragraphs) - 4 * PARAGRAPHS_A_PAGE)
    first, *chosen = draw.sample(paragraphs[start : start + 4 * PARAGRAPHS_A_PAGE], PARAGRAPHS_A_PAGE + 1)
    title = f"{' '.join(first.split()[:6])} {number}"
    links = (
        f'<a href="/{draw.randrange(number + 1)}">{escape(draw.choice(chosen)[:30])}</a>' for _ in range(LINKS_A_PAGE)
    )
    body = "".join(f"<p>{escape(text)}</p>" for text in chosen) + "".join(f"<p>{link}</p>" for link in links)
    html = (
        f"<!doctype html><meta charset=utf-8><title>{escape(title)}</title><main><h1>{escape(title)}</h1>{body}</main>"
    )
    return title, "\n".join(chosen), html


async def store(data: Path, website_id: int, numbers: range, paragraphs: Sequence[str], texts: Path) -> None:
    """Their texts are appended to `texts`, for the peer."""
    db = SqliteCrawlDb(data / "crawl.db")
    with texts.open("a") as file:
        for start in numbers[::PAGES_AT_ONCE]:
            # As old as the next sweep still takes, so that the sweeps which are timed do not look at them again.
            pages, bodies, listed_at = [], [], time.time() - OVERLAP_SECONDS
            for number in range(start, min(start + PAGES_AT_ONCE, numbers.stop)):
                url, (title, text, html) = f"{SITE}/{number}", _page(number, paragraphs)
                shelf = Shelf(page := Page(website_id=website_id, key=page_key(url), url=url, version=1))
                reply = shelf.put(Capture(url, html.encode(), (("content-type", "text/html"),)), for_good=True)
                pages.append(page.model_copy(update={"baseline": reply, "last_seen": reply, "listed_at": listed_at}))
                bodies += shelf.bodies
                print(json.dumps([url, title, text]), file=file)
            await db.snapshots.add_bodies(bodies)
            await db.pages.swap_many(pages)
    await db.close()
