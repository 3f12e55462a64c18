"""How are a website's steps carried out, and what is said when one fails?"""

import asyncio
import re
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from sitewarden.detect import Capture
from sitewarden.steps import Click, Fill, Step, Steps
from sitewarden.urls import domain_of, origin_of
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render.chromium import summary
from sitewarden_crawler.render.logins import Gate
from sitewarden_crawler.render.tab import Tab

if TYPE_CHECKING:
    from playwright.async_api import Locator

_QUERY = re.compile(r'\?[^\s#"<>]+')


class Performance:
    """One pass through the steps."""

    def __init__(self, steps: Steps, start_url: str) -> None:
        self._steps = steps
        self._start_url = start_url
        self._current = ""
        self._first_field: Gate | None = None
        self._password: Gate | None = None
        self._secrets: set[str] = set()

    async def give(self, tab: Tab) -> Gate | None:
        from playwright.async_api import Error
        from playwright.async_api import TimeoutError as Overdue

        for number, step in enumerate(self._steps, 1):
            self._current = f"step {number} ({type(step).__name__.lower()} {step.target!r})"
            tab.navigation.begin_step()
            try:
                await self._take(step, tab)
            except Overdue:
                raise FetchError(await _why_overdue(step, tab), transient=True) from None
            except Error as error:
                if tab.page.is_closed():
                    raise
                raise FetchError(summary(error)) from None
        gate = self._password or self._first_field
        remains = gate is not None and await shows(tab, gate.selector)
        if remains and self._password and isinstance(self._steps[-1], Click):
            raise FetchError("the password field is still there, so the login was refused; if not, end with a wait")
        self._current = ""
        return None if remains else gate

    def blame(self, error: FetchError) -> FetchError:
        """Names the step under way. The reply is left out: a form's 404 does not mean that the page is gone."""
        if not self._current:
            return error
        reason = self._clean(str(error))
        for value in (step.value for step in self._steps if isinstance(step, Fill) and len(step.value) > 3):
            for spelling in (value, quote(value), quote_plus(value)):
                reason = reason.replace(spelling, "…")
        return FetchError(f"{self._current} failed: {reason}", transient=error.transient, wait=error.wait)

    def concealed(self, capture: Capture) -> Capture:
        """A form without `method=post` puts the password into the URL, which is stored, and which links repeat."""
        if (url := self._clean(capture.url)) == capture.url:
            return capture
        body = self._clean(capture.body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        headers = tuple((name, self._clean(value)) for name, value in capture.headers)
        return replace(capture, url=url, body=body, headers=headers)

    def _clean(self, text: str) -> str:
        """The whole query goes, since following a link with the rest of it would be a failed login."""

        def kept(query: re.Match[str]) -> str:
            values = [pair.partition("=")[2] for pair in query[0].split("&")]
            return query[0] if self._secrets.isdisjoint([*map(unquote, values), *map(unquote_plus, values)]) else ""

        return _QUERY.sub(kept, text)

    async def _take(self, step: Step, tab: Tab) -> None:
        patience = tab.seconds * 1000
        if isinstance(step, Fill):
            field = await _visible(tab, step.fill).element_handle(timeout=patience)
            # The handle dies with its document, so the value goes to the page that is checked here or to none.
            self._check_trust(url := tab.navigation.document.url)
            gate = Gate(step.fill, origin_of(url))
            self._first_field = self._first_field or gate
            if (await field.get_attribute("type") or "").lower() == "password":
                self._password = gate
                self._secrets |= {step.value} - {""}
            await field.fill(step.value, timeout=patience)
        elif isinstance(step, Click):
            await _visible(tab, step.click).click(timeout=patience, no_wait_after=True)
        elif isinstance(step.wait, str):
            await _visible(tab, step.wait).wait_for(timeout=patience)
        else:
            await asyncio.sleep(step.wait)
        if not isinstance(step, Fill) or step is self._steps[-1]:
            await tab.settle()

    def _check_trust(self, url: str) -> None:
        start = self._start_url
        if domain_of(url) != domain_of(start) or (start.startswith("https:") and not url.startswith("https:")):
            raise FetchError(
                f"the form is at {origin_of(url)}, and values given for {origin_of(start)} do not go there"
            )


async def shows(tab: Tab, selector: str) -> bool:
    return await _visible(tab, selector).count() > 0


def _visible(tab: Tab, selector: str) -> "Locator":
    return tab.page.locator(f"{selector} >> visible=true").first


async def _why_overdue(step: Step, tab: Tab) -> str:
    selector, after = str(step.target), f"after {tab.seconds:g} s"
    if not await tab.page.locator(selector).count():
        return f"nothing on the page matches it {after}"
    if not await shows(tab, selector):
        return f"what matches it is still hidden {after}"
    return f"what matches it is still disabled, covered or moving {after}"
