"""What has the detector learned to ignore on a website, and how is that taken back?"""

from datetime import datetime

from sitewarden.crawldb import CrawlDb
from sitewarden.detect import forget, learned_rules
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


async def list_learned(db: CrawlDb, website_id: int, after: str = "") -> tuple[list[Learned], str | None]:
    """The rules of a stretch of pages, and where the next stretch starts."""
    pages = await db.pages.page(website_id, after, PAGES_A_LISTING)
    rules = [
        Learned(
            id=f"{page.key}-{rule.id}",
            url=page.url,
            region=rule.region,
            slot=rule.slot,
            reason=rule.reason,
            evidence=rule.evidence,
            learned_at=rule.learned_at,
        )
        for page in pages
        for rule in learned_rules(page.memory)
    ]
    return rules, pages[-1].key if len(pages) == PAGES_A_LISTING else None


async def forget_learned(db: CrawlDb, website_id: int, learned_id: str) -> bool:
    """False if there is no such rule."""
    key, _, rule_id = learned_id.partition("-")
    while page := (await db.pages.get_many(website_id, [key])).get(key):
        if all(rule.id != rule_id for rule in learned_rules(page.memory)):
            break
        changes = {"memory": forget(page.memory, rule_id), "circumstances": None, "version": page.version + 1}
        if await db.pages.swap_many([page.model_copy(update=changes)]):
            return True
    return False
