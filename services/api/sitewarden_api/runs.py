"""The routes for runs."""

from pydantic import Field

from sitewarden.crawldb.records import RunRecord
from sitewarden.messages import Run, RunStatus
from sitewarden.websites import Id
from sitewarden.wire import Input
from sitewarden_api.call import Call
from sitewarden_api.paging import Listing, Paging, cursor_at
from sitewarden_api.problems import Problem, not_found
from sitewarden_api.routing import Route


class Selection(Input):
    website_ids: list[Id] = Field(min_length=1, max_length=1000)


async def _own_run(call: Call) -> RunRecord:
    run = await call.backend.db.runs.get(call.request.match_info["crawl_run_id"])
    if run is None or run.job.customer_id != call.customer_id:
        raise not_found("run")
    return run


async def crawl_now(call: Call) -> Run:
    """Ask for a run that starts after this request. Requests share a run that is still queued."""
    return (await call.backend.admission.admit_request(await call.website())).public()


async def crawl_many(call: Call) -> Listing[Run]:
    """Ask for a run of each of up to 1,000 websites. If one of them is unknown, none is crawled."""
    wanted = dict.fromkeys((await call.body(Selection)).website_ids)
    websites = {w.id: w for w in await call.backend.catalog.websites.get_many(call.customer_id, list(wanted))}
    if unknown := wanted.keys() - websites.keys():
        raise Problem(404, f"there is no website {min(unknown)}")
    admission = call.backend.admission
    return Listing[Run](items=[(await admission.admit_request(websites[n])).public() for n in wanted], next=None)


async def list_runs(call: Call) -> Listing[Run]:
    """List a website's runs, newest first."""
    website, paging = await call.website(), call.query(Paging)
    runs = await call.backend.db.runs.page(website.id, paging.position, paging.one_more)
    return paging.cut(runs, RunRecord.public, lambda run: cursor_at(run.queued_at, run.crawl_run_id))


async def get_run(call: Call) -> Run:
    """Read a run."""
    return (await _own_run(call)).public()


async def cancel_run(call: Call) -> Run:
    """Stop a run. What it found is kept."""
    run = await call.backend.admission.cancel(await _own_run(call)) or await _own_run(call)
    if run.status is not RunStatus.CANCELLED:
        raise Problem(409, f"the run has already ended, as {run.status}")
    return run.public()


ROUTES = [
    Route("POST", "/websites/{id}/crawl", crawl_now, 202),
    Route("POST", "/runs", crawl_many, 202, body=Selection),
    Route("GET", "/websites/{id}/runs", list_runs, query=Paging),
    Route("GET", "/runs/{crawl_run_id}", get_run),
    Route("POST", "/runs/{crawl_run_id}/cancel", cancel_run),
]
