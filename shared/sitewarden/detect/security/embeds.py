"""Does the page frame, style itself from, or send its visitors to somewhere new?"""

from collections.abc import Iterator

from sitewarden.detect.addresses import is_elsewhere, without_build
from sitewarden.detect.findings import finding
from sitewarden.detect.noise.widgets import AD_NETWORK
from sitewarden.detect.security.alarm import MAX_ALARMS, Alarm, Sides
from sitewarden.detect.security.forms import form_name
from sitewarden.severity import Severity


def _host(url: str) -> str:
    return url.split("/")[2] if url.startswith(("http://", "https://")) else url


def frames(sides: Sides) -> Iterator[Alarm]:
    gone, come = sides.gone_and_come("frame")
    gone = gone[:MAX_ALARMS]  # Each is tried against each new frame.
    hosts = {_host(fact.value) for fact in sides.facts("frame")[0]}
    for fact in come:
        old = next((other for other in gone if _host(other.value) == _host(fact.value)), gone[0] if gone else None)
        gone = [other for other in gone if other is not old]
        kind, was, url = "frame_changed" if old else "frame_added", old and old.value, fact.value
        is_known = _host(url) in hosts
        if (was and without_build(was) == without_build(url)) or (is_known and _is_advert(url, fact.context)):
            reason = "A frame shows another advertisement, or was renamed to get past caches."
            yield Alarm(finding(kind, Severity.INFO, fact.region, was, url, reason, _host(url)))
        elif is_known:
            reason = "A frame shows something else from a site that the page already framed."
            is_token = was is not None and form_name(was.partition("?")[0]) == form_name(url.partition("?")[0])
            yield Alarm(finding(kind, Severity.MEDIUM, fact.region, was, url, reason), may_be_per_request=is_token)
        else:
            reason = f"The page frames content from {'another' if is_elsewhere(url, sides.url) else 'its own'} site."
            yield Alarm(
                finding(kind, Severity.HIGH, fact.region, was, url, reason), "" if old else f"frame {_host(url)}"
            )
    for fact in gone:
        severity = Severity.INFO if _is_advert(fact.value, fact.context) else Severity.LOW
        yield Alarm(finding("frame_removed", severity, fact.region, fact.value, None, "A frame is gone."))


def _is_advert(url: str, context: str) -> bool:
    return AD_NETWORK.match(url) is not None or "advert" in context.split()


def stylesheets(sides: Sides) -> Iterator[Alarm]:
    hosts = {_host(fact.value) for fact in sides.old.facts if fact.kind in ("stylesheet", "script")}
    for fact in sides.gone_and_come("stylesheet")[1]:
        if _host(fact.value) not in hosts and is_elsewhere(fact.value, sides.url):
            reason = "The page takes a style sheet from a new site, which can hide or cover any of it."
            added = finding("stylesheet_added", Severity.MEDIUM, "script", None, fact.value, reason)
            yield Alarm(added, f"stylesheet {_host(fact.value)}")


def _single(sides: Sides, kind: str) -> tuple[str | None, str | None]:
    before, after = sides.facts(kind)
    return before[0].value if before else None, after[0].value if after else None


def base(sides: Sides) -> Iterator[Alarm]:
    old, new = _single(sides, "base")
    if old != new:
        severity = Severity.HIGH if new and is_elsewhere(new, sides.url) else Severity.MEDIUM
        reason = "The base address changed, which moves every relative link, form and script."
        yield Alarm(finding("base_changed", severity, "script", old, new, reason))


def meta_refresh(sides: Sides) -> Iterator[Alarm]:
    old, new = _single(sides, "refresh")
    if old != new:
        severity = Severity.HIGH if new and is_elsewhere(new, sides.url) else Severity.MEDIUM
        reason = "A meta refresh sends visitors to a new address." if new else "The meta refresh is gone."
        yield Alarm(finding("redirect_changed", severity, "script", old, new, reason))


def noindex(sides: Sides) -> Iterator[Alarm]:
    old, new = _single(sides, "noindex")
    if old != new:
        reason = "Search engines are now told to drop the page." if new else "Search engines may list the page again."
        yield Alarm(finding("noindex_changed", Severity.HIGH if new else Severity.LOW, "metadata", old, new, reason))
