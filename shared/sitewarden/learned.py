"""What has the detector learned to ignore on a website, and how is that taken back?"""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page
from sitewarden.detect import LearnedRule, forget, learned_rules
from sitewarden.detect.memory import restore
from sitewarden.errors import InvalidInput
from sitewarden.wire import Model

PAGES_A_LISTING = 1000


class Learned(Model):
    id: str
    url: str
    region: str
    slot: str
    reason: str
    evidence: tuple[str, ...]
    learned_at: datetime | None


def of_page(page: Page, listing: Callable[[str], list[LearnedRule]] = learned_rules) -> list[Learned]:
    return [
        Learned.model_validate(asdict(rule) | {"id": f"{page.key}-{rule.id}", "url": page.url})
        for rule in listing(page.memory)
    ]


async def list_learned(db: CrawlDb, website_id: int, after: str = "") -> tuple[list[Learned], str | None]:
    """The rules of a stretch of pages, and where the next stretch starts."""
    pages = await db.pages.page(website_id, after, PAGES_A_LISTING)
    rules = [rule for page in pages for rule in of_page(page)]
    return rules, pages[-1].key if len(pages) == PAGES_A_LISTING else None


async def forget_learned(db: CrawlDb, website_id: int, learned_id: str) -> bool:
    """False if there is no such rule."""
    return await _edit_memory(db, website_id, learned_id, forget)


async def restore_learned(db: CrawlDb, website_id: int, learned_id: str) -> bool:
    """False if no such rule was removed."""
    return await _edit_memory(db, website_id, learned_id, restore)


async def _edit_memory(db: CrawlDb, website_id: int, learned_id: str, edit: Callable[[str, str], str]) -> bool:
    key, _, rule_id = learned_id.partition("-")
    while key.isascii() and key.isalnum() and (page := (await db.pages.get_many(website_id, [key])).get(key)):
        try:
            changes = {"memory": edit(page.memory, rule_id), "circumstances": None, "version": page.version + 1}
        except InvalidInput:
            break
        if await db.pages.swap_many([page.model_copy(update=changes)]):
            return True
    return False
