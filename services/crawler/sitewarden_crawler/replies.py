"""How does a capture become a stored reply, and a stored reply a capture again?"""

from collections.abc import Iterable
from hashlib import sha256

import zstandard

from sitewarden.crawldb.records import Body, Page, Reply
from sitewarden.detect import Capture

_WORKING = "working"


def body_digest(body: bytes) -> str:
    return sha256(body).hexdigest()


def stored_headers(capture: Capture) -> tuple[tuple[str, str], ...]:
    """Without cookies, which may be a signed-in session."""
    return tuple(header for header in capture.headers if header[0] != "set-cookie")


def disposable(body_ids: Iterable[str]) -> list[str]:
    return [body_id for body_id in body_ids if body_id.startswith(_WORKING)]


class Shelf:
    """Gathers the bodies that a page's next version needs.

    A snapshot's body is named by its content, so a website stores it once. Any other is a working copy that belongs
    to one version of one page, so it can be deleted when that page moves on, without asking who else uses it.
    """

    def __init__(self, page: Page, *, of_asset: bool = False) -> None:
        self._page = page
        # Or a script that was first stored as an asset would pass for code that the website is known to have run.
        self._suffix = ":asset" if of_asset else ""
        self._ids = {r.body_digest: r.body_id for r in (page.pending, page.last_seen, page.baseline) if r}
        self._replies: dict[int, Reply] = {}
        self.bodies: list[Body] = []

    def keep(self, content: bytes) -> str:
        """For good, and not as a reply. Returns its id."""
        body_id = f"{self._page.website_id}:{body_digest(content)}"
        self.bodies.append(Body(body_id, self._page.website_id, zstandard.compress(content, 1)))
        return body_id

    def put(self, capture: Capture, *, for_good: bool = False) -> Reply:
        """One capture often plays several roles, and is hashed once."""
        if for_good or id(capture) not in self._replies:
            self._replies[id(capture)] = self._put(capture, for_good)
        return self._replies[id(capture)]

    def _put(self, capture: Capture, for_good: bool) -> Reply:
        page, digest = self._page, body_digest(capture.body)
        if for_good:
            body_id = f"{page.website_id}:{digest}{self._suffix}"
        else:
            body_id = self._ids.get(digest) or f"{_WORKING}:{page.website_id}:{page.key}:{page.version + 1}:{digest}"
        if self._ids.get(digest) != body_id:
            self._ids[digest] = body_id
            self.bodies.append(Body(body_id, page.website_id, zstandard.compress(capture.body, 3)))
        return Reply(
            body_id=body_id,
            body_digest=digest,
            size=len(capture.body),
            url=capture.url,
            status=capture.status,
            headers=stored_headers(capture),
            date=capture.date,
            redirects=capture.redirects,
            certificate_issuer=capture.certificate.issuer if capture.certificate else None,
            certificate_expires_at=capture.certificate.expires_at if capture.certificate else None,
            spelling=capture.spelling,
            hops=capture.hops,
            rendered=capture.rendered,
        )
