"""Which pages of a website are watched, and what has happened to one of them?"""

from datetime import datetime

from aiohttp import web

from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Kind
from sitewarden.crawldb.records import Page as StoredPage
from sitewarden.kinds import kind_of
from sitewarden.websites import Url, Website
from sitewarden.wire import Input
from sitewarden_api.dashboard.history.addresses import address, relink
from sitewarden_api.dashboard.visit import Page, Visit, redirect
from sitewarden_api.history.fields import Moment, RecordId
from sitewarden_api.history.pages import MAX_COUNTED, PageQuery, count_pages, own_page, page_at, page_view, pages_of
from sitewarden_api.history.timeline import AsOfQuery, TimelineQuery, as_of, timeline_of

MAX_CHOICES = 300


class UrlQuery(Input):
    url: Url
    at: Moment | None = None


class CompareQuery(Input):
    before: RecordId
    after: RecordId


def about(website: Website, page: StoredPage) -> dict[str, object]:
    """What every template under a page needs."""
    view = page_view(page)
    return {
        "website": website,
        "page": view,
        "is_html": "html" in (view.media_type or "html"),
        "home": f"/websites/{website.id}/pages/{page.key}",
        "is_script": kind_of(page.key, page.url) is Kind.SCRIPT,
    }


async def choices_of(visit: Visit, page: StoredPage) -> dict[str, datetime]:
    """The times of its latest snapshots, by their ids."""
    latest = await visit.backend.db.snapshots.history(page.website_id, page.key, MAX_CHOICES)
    return {snapshot.id: snapshot.taken_at for snapshot in latest}


async def pages_page(visit: Visit) -> web.Response:
    website, query = await visit.website(), visit.query(PageQuery)
    return await visit.show(
        "history/pages.html",
        website=website,
        query=query,
        pages=await pages_of(visit, website, query),
        counts=(await count_pages(visit)).states,
        most_counted=MAX_COUNTED,
        link=relink(visit),
    )


async def find_page(visit: Visit) -> web.Response:
    website, query = await visit.website(), visit.query(UrlQuery)
    listing = f"/websites/{website.id}/pages"
    if not (page := await page_at(visit, website, query.url)):
        return redirect(address(listing, search=query.url[:600]))
    return redirect(
        address(f"{listing}/{page.key}/as-of", at=query.at.isoformat()) if query.at else f"{listing}/{page.key}"
    )


async def timeline_page(visit: Visit) -> web.Response:
    (website, page), query = await own_page(visit), visit.query(TimelineQuery)
    return await visit.show(
        "history/timeline.html",
        **about(website, page),
        query=query,
        now=utc_now(),
        timeline=await timeline_of(visit, page, query),
        choices=await choices_of(visit, page),
        link=relink(visit),
    )


async def as_of_page(visit: Visit) -> web.Response:
    website, page = await own_page(visit)
    found = await as_of(visit, page, visit.query(AsOfQuery).at)
    return await visit.show("history/as_of.html", **about(website, page), found=found)


async def compare_snapshots(visit: Visit) -> web.Response:
    await own_page(visit)
    query = visit.query(CompareQuery)
    return redirect(address(f"/snapshots/{query.after}/diff", against=query.before))


PAGES = [
    Page("GET", "/websites/{id}/pages", pages_page),
    Page("GET", "/websites/{id}/page", find_page),
    Page("GET", "/websites/{id}/pages/{page_id}", timeline_page),
    Page("GET", "/websites/{id}/pages/{page_id}/as-of", as_of_page),
    Page("GET", "/websites/{id}/pages/{page_id}/compare", compare_snapshots),
]
