"""How do we ask for a page only if it has changed?"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sitewarden.backoff import http_date
from sitewarden.crawldb.records import Reply
from sitewarden.detect import Capture
from sitewarden_crawler.replies import stored_headers

_SECOND = timedelta(seconds=1)


def conditions(headers: Iterable[tuple[str, str]], date: datetime | None) -> dict[str, str]:
    """The request headers that a reply with these headers entitles us to."""
    found = {name: value for name, value in headers if name in ("etag", "last-modified") and value.isprintable()}
    wanted = {"If-None-Match": found["etag"]} if found.get("etag") else {}
    modified = http_date(found.get("last-modified"))
    # A second edit within the same second would get the same Last-Modified, and a 304 for ever.
    if modified and date and date - modified >= _SECOND:
        wanted["If-Modified-Since"] = found["last-modified"]
    return wanted


def revalidated(known: Reply, same: Capture) -> Reply:
    """With the headers of a later reply of the same content, if they let us ask differently."""
    if conditions(same.headers, same.date) == conditions(known.headers, known.date):
        return known
    return known.model_copy(update={"headers": stored_headers(same), "spelling": same.spelling, "date": same.date})


def as_full_reply(answer: Capture, known: Reply) -> Capture:
    """A 304 with the status and the content type that it stands for."""
    typed = [header for header in known.headers if header[0] == "content-type"]
    headers = (*typed, *[header for header in answer.headers if header[0] != "content-type"])
    return Capture(answer.url, b"", headers, answer.date, known.status, answer.redirects, answer.certificate)
