"""Where does a signed-in reader download a website's WARC?"""

from aiohttp import web

from sitewarden_api.archive import export_warc
from sitewarden_api.dashboard.visit import Page, Visit


async def download_warc(visit: Visit) -> web.Response:
    return (await export_warc(visit)).response()


PAGES = [Page("GET", "/websites/{id}/warc", download_warc)]
