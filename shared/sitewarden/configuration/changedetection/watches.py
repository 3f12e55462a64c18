"""Which website is a watch, with what it takes from its groups and from the general settings?"""

import json
import re
from collections.abc import Mapping, Sequence

from sitewarden.configuration.changedetection.rules import carry_rules
from sitewarden.configuration.changedetection.stored import BrowserStep, Group, Settings, Watch
from sitewarden.configuration.drafts import Draft, quoted
from sitewarden.configuration.filters import selection
from sitewarden.configuration.frequencies import set_interval
from sitewarden.configuration.requests import add_headers, note_method, set_url
from sitewarden.errors import InvalidInput
from sitewarden.steps import MAX_STEPS, MAX_WAIT_SECONDS
from sitewarden.tags import MAX_TAG_LENGTH
from sitewarden.wording import cut, one_line

_MAX_TIMEOUT = 300
_FACTORY_INTERVAL = 3 * 3600
_FACTORY_USER_AGENT = "Chrome/87.0.4280.66"
_TEMPLATE = re.compile(r"\{[{%]")
# Each with the value at which it does nothing.
_WITHOUT_EQUAL = {
    **dict.fromkeys(("filter_text_added", "filter_text_removed", "filter_text_replaced"), True),
    **dict.fromkeys(("check_unique_lines", "sort_text_alphabetically", "remove_duplicate_lines"), False),
    **dict.fromkeys(("ignore_status_codes", "notification_screenshot", "link_to_open"), False),
    **dict.fromkeys(("notification_title", "notification_body", "history_snapshot_max_length"), False),
    **dict.fromkeys(("llm_intent", "llm_change_summary", "price_change_threshold_percent"), False),
}


def carry_watch(
    draft: Draft, watch: Watch, groups: Sequence[Group], settings: Settings, headers: Mapping[str, str]
) -> None:
    tags = [group.title for group in groups] if watch.tags else [*watch.tag.split(","), *(g.title for g in groups)]
    draft.fields |= {
        "name": (watch.title or watch.page_title).strip(),
        "tags": [cut(one_line(tag.replace(",", " ")), MAX_TAG_LENGTH) for tag in tags if tag.strip(" ,")],
        "enabled": not (watch.paused or settings.application.all_paused),
    }
    _browser(draft, watch, settings)
    _request(draft, watch, settings, headers)
    _timing(draft, watch, settings)
    carry_rules(draft, watch, groups, settings.application)
    _alerts(draft, watch, groups, settings)
    for name, idle in _WITHOUT_EQUAL.items():
        if bool((watch.model_extra or {}).get(name, idle)) != idle:
            draft.note(f"its setting {quoted(name)} is not carried over")


def _request(draft: Draft, watch: Watch, settings: Settings, from_file: Mapping[str, str]) -> None:
    if watch.url.startswith("source:"):
        draft.alter("it compared the page's source, and here the text, links and scripts are compared")
    set_url(draft, watch.url.removeprefix("source:"))
    note_method(draft, watch.method, bool(watch.body))
    agent = settings.requests.default_ua.get("html_webdriver" if draft.fields.get("render") else "html_requests")
    chosen = {"User-Agent": agent} if agent and _FACTORY_USER_AGENT not in agent else {}
    general = {name: value for name, value in settings.headers.items() if _FACTORY_USER_AGENT not in str(value)}
    add_headers(draft, chosen | general | watch.headers | dict(from_file))
    if _TEMPLATE.search(" ".join(map(str, (watch.url, *watch.headers.values(), *from_file.values())))):
        draft.alter("its URL or a header is a Jinja2 template, which is not filled in here")
    if settings.requests.timeout:
        draft.fields["timeout"] = min(settings.requests.timeout, _MAX_TIMEOUT)
    if (key := watch.proxy or settings.requests.proxy) not in ("", "no-proxy"):
        proxies = {f"ui-{n}{proxy.proxy_name}": proxy for n, proxy in enumerate(settings.requests.extra_proxies)}
        if found := proxies.get(key) or next((p for p in proxies.values() if key == f"ui-0{p.proxy_name}"), None):
            draft.fields["proxy"] = found.proxy_url
        else:
            draft.alter(f"its proxy {quoted(key)} is not in the backup")


def _timing(draft: Draft, watch: Watch, settings: Settings) -> None:
    general = settings.requests
    own = 0 if watch.time_between_check_use_default else watch.time_between_check.total
    seconds = own or watch.minutes_between_check * 60 or general.time_between_check.total
    set_interval(draft, round(seconds or general.minutes_between_check * 60 or _FACTORY_INTERVAL))
    if (watch if own else general).time_schedule_limit.enabled:
        draft.note("its limit to certain days and hours is not carried over; a cron expression can say the same")


def _alerts(draft: Draft, watch: Watch, groups: Sequence[Group], settings: Settings) -> None:
    """The watch's own addresses, or else those of its first group that has some, or else the general ones."""
    lists = [watch.notification_urls, *(group.notification_urls for group in groups if not group.notification_muted)]
    urls = next(filter(None, lists), settings.application.notification_urls)
    urls = [url.strip() for url in urls if url.strip() and not url.lstrip().startswith("#")]
    if not (watch.notification_muted or settings.application.all_muted):
        draft.targets = urls
    elif urls:
        draft.note("it was muted, so it gets no channel")


def _browser(draft: Draft, watch: Watch, settings: Settings) -> None:
    backend = settings.application.fetch_backend if watch.fetch_backend == "system" else watch.fetch_backend
    if backend == "html_requests":
        return
    if backend != "html_webdriver":
        draft.note(f"its fetcher {quoted(backend)} became the built-in browser")
    steps: list[dict[str, object]] = []
    for step in watch.browser_steps:
        try:
            steps += _steps(step)
        except InvalidInput as error:
            draft.alter(f"its browser step {quoted(step.operation)} is not carried over: {error}")
    if delay := watch.webdriver_delay or settings.application.webdriver_delay:
        steps.append({"wait": min(delay, MAX_WAIT_SECONDS)})
    if len(steps) > MAX_STEPS:
        draft.alter(f"its browser steps after the first {MAX_STEPS} are not carried over")
    if watch.webdriver_js_execute_code.strip():
        draft.alter("the JavaScript that it ran in the page is not carried over")
    draft.fields |= {"render": True, "steps": steps[:MAX_STEPS]}


def _steps(step: BrowserStep) -> list[dict[str, object]]:
    value = step.optional_value
    if _TEMPLATE.search(value):
        raise InvalidInput("it holds a Jinja2 template")
    match step.operation:
        case "Choose one" | "Goto site":
            return []
        case "Enter text in field" if step.selector:
            return [{"fill": selection(step.selector), "value": value}]
        case "Click element" | "Check checkbox" if step.selector:
            return [{"click": selection(step.selector)}]
        case "Click element containing text" if value:
            return [{"click": f"text={value}"}]
        case "Wait for text" if value:
            return [{"wait": f"text={value}"}]
        case "Wait for text in element" if step.selector:
            return [{"wait": f"{selection(step.selector)}:has-text({json.dumps(value, ensure_ascii=False)})"}]
        case "Wait for seconds" if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", seconds := value.strip() or "1"):
            return [{"wait": min(float(seconds), MAX_WAIT_SECONDS)}] if float(seconds) else []
    raise InvalidInput("a step fills a field, clicks or waits")
