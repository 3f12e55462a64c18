"""How has a price or another number on a page moved?"""

from aiohttp import web
from pydantic import ValidationError

from sitewarden.wire import causes
from sitewarden_api.dashboard.history.addresses import address
from sitewarden_api.dashboard.history.pages import about
from sitewarden_api.dashboard.history.plot import plot_of
from sitewarden_api.dashboard.visit import Page, Visit
from sitewarden_api.history.numbers import NumbersQuery, export_numbers, numbers_of
from sitewarden_api.history.pages import own_page


async def numbers_page(visit: Visit) -> web.Response:
    (website, page), error = await own_page(visit), None
    try:
        query = visit.query(NumbersQuery)
    except ValidationError as refusal:
        query, error = NumbersQuery(), causes(refusal)[0][1]
    numbers = await numbers_of(visit, page, query.selector)
    series = min(numbers.series, key=lambda each: each.id != query.series, default=None)
    return await visit.show(
        "history/numbers.html",
        422 if error else 200,
        **about(website, page),
        numbers=numbers,
        series=series,
        plot=series and plot_of(series.points),
        selector=query.selector,
        typed=visit.request.query.get("selector", ""),
        error=error,
        export=series and address(f"{visit.request.path}.csv", selector=query.selector, series=series.id),
    )


async def numbers_file(visit: Visit) -> web.Response:
    return (await export_numbers(visit)).response()


PAGES = [
    Page("GET", "/websites/{id}/pages/{page_id}/numbers", numbers_page),
    Page("GET", "/websites/{id}/pages/{page_id}/numbers.csv", numbers_file),
]
