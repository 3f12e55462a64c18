"""Where may a tab go? Its documents come by the plain courier, so they obey all that a plain fetch obeys."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from sitewarden.detect import Capture
from sitewarden.urls import domain_of, resolve
from sitewarden_crawler.courier import MAX_REDIRECTS, Courier, Errand, redirect_target
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render.documents import as_redirect, for_browser, is_page
from sitewarden_crawler.render.paused import Paused


class NoPage(Exception):
    """The tab was led to something that is not rendered: another format, or a URL out of scope."""

    def __init__(self, capture: Capture) -> None:
        self.capture = capture


class Navigation:
    def __init__(self, courier: Courier, errand: Errand, fetched: Sequence[Capture]) -> None:
        """`fetched` is the page and the redirects before it, which the browser goes through for their cookies."""
        self._courier = courier
        self._errand = errand
        self._fetched = deque(fetched)
        self._chain = (*fetched[-1].redirects, fetched[-1].url)
        self._has_reloaded = False
        self._hops_left: int | None = None
        self.start = fetched[0].url
        self.document = fetched[-1]

    def begin_step(self) -> None:
        """From now on the tab goes where the user's steps take it, within the domain, and that is no redirect."""
        self._hops_left = MAX_REDIRECTS + 1

    async def reply_to(self, request: Paused) -> Capture | None:
        """None if the tab is to stay. Raises what `Courier.get` does, or NoPage."""
        if not self._fetched:
            url = resolve(request.url, "")
            return await self._load(url, request) if url and self._goes_to(url, request) else None
        reply = self._fetched.popleft()
        if not self._fetched:
            return for_browser(reply)
        # A 200 on the way had a Refresh header, which the plain courier has followed.
        return as_redirect(reply, self._fetched[0].url) if reply.status == HTTPStatus.OK else reply

    def _goes_to(self, url: str, request: Paused) -> bool:
        if self._hops_left is not None:
            self._hops_left -= 1
            if domain_of(url) != self._courier.domain:
                raise FetchError(f"it leads to another domain, {domain_of(url)}")
            if self._hops_left < 0:
                raise FetchError(f"too many redirects: gave up after {MAX_REDIRECTS}")
        elif url == self._chain[-1] and not request.is_redirect:
            # Once may be for a cookie that a script has set. Twice is a page that refreshes itself.
            had_reloaded, self._has_reloaded = self._has_reloaded, True
            return not had_reloaded
        elif self._errand.stays and not self._errand.stays(url):
            raise NoPage(as_redirect(self.document, url))
        else:
            self._chain = self._courier.onward(self._chain, url)
        return True

    async def _load(self, url: str, request: Paused) -> Capture:
        reply = await self._courier.navigate(url, request.headers(self._errand), self._errand, request.upload)
        reply = replace(reply, redirects=self._chain[:-1] if url == self._chain[-1] else self._chain)
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            target = redirect_target(reply)
            if self._hops_left is None and self._errand.stays and not self._errand.stays(target):
                raise NoPage(reply)
        elif is_page(reply):
            self.document = reply
            return for_browser(reply)
        elif reply.status != HTTPStatus.NO_CONTENT:
            raise NoPage(reply)
        return reply
