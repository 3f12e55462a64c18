"""Which websites do the jobs of urlwatch and webchanges describe? A command in one is never run, nor quoted."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from sitewarden.configuration.drafts import Draft, Reading, gather, quoted
from sitewarden.configuration.job_filters import carry_filters
from sitewarden.configuration.requests import add_cookies, add_headers, note_method, set_login, set_url
from sitewarden.configuration.sites import spelt_out
from sitewarden.configuration.yaml_tree import Document
from sitewarden.errors import InvalidInput
from sitewarden.steps import MAX_WAIT_SECONDS
from sitewarden.websites import WebsiteInput

JOB_KEYS = ("url", "navigate", "command")

_NO_SCHEDULE = "a job file holds no schedule, reporters or job_defaults, so none of those is carried over"
_SAME = WebsiteInput.model_fields.keys() - {"url", "tags", "headers", "cookies", "proxy", "timeout", "retries"}
"""`name` and `enabled`, and any field of ours that somebody has added to a job."""
_LIMITS = {"timeout": 300, "retries": 10}
_NO_SETTINGS = ("kind", "index_number")
_CHANGE_THE_PAGE = ("init_script", "initialization_js", "initialization_url", "evaluate", "user_data_dir")


def read_jobs(documents: Sequence[Document]) -> Reading:
    return Reading("jobs", gather(map(_draft, documents)), [_NO_SCHEDULE])


def _draft(document: Document) -> Draft:
    draft = Draft(f"line {document.line}")
    try:
        if not isinstance(document.value, dict):
            raise InvalidInput("it is not a job")
        # Each step takes its keys out, and what is left was not carried over.
        job = {key: value for key, value in document.value.items() if value is not None and key not in _NO_SETTINGS}
        own = {key: spelt_out(key, job.pop(key)) for key in list(job) if key in _SAME}
        draft.fields["name"] = own.get("name", "")
        _request(draft, job)
        _browser(draft, job)
        _numbers(draft, job)
        if tags := _flat(job.pop("tags", [])):
            draft.fields["tags"] = tags
        carry_filters(draft, [*_chain(job.pop("filter", [])), *_chain(job.pop("filters", []))])
        if clashes := sorted((own.keys() & draft.fields.keys()) - {"name"}):
            raise InvalidInput(f"it gives `{clashes[0]}` both as a job does and as a website does; keep one")
        draft.fields |= own
    except InvalidInput as error:
        draft.refusal = str(error)
        return draft
    for key in (key for key, value in job.items() if not _is_off(value)):
        (draft.alter if key in _CHANGE_THE_PAGE else draft.note)(f"{quoted(key)} is not carried over")
    return draft


def _is_off(value: object) -> bool:
    return str(value).lower() in ("false", "no", "off")


def _flat(value: Any) -> list[Any]:
    """urlwatch saves a set as a list in a list."""
    return [leaf for item in value for leaf in _flat(item)] if isinstance(value, list) else [value]


def _chain(filters: Any) -> list[Any]:
    if isinstance(filters, str):
        # As old releases wrote it: "css:.price,html2text".
        return [{name: option} for name, _, option in (part.strip().partition(":") for part in filters.split(","))]
    return filters if isinstance(filters, list) else [filters]


def _mapping(job: dict[str, Any], key: str) -> dict[str, Any]:
    if isinstance(value := job.pop(key, {}), dict):
        return value
    raise InvalidInput(f"`{key}` must map names to values")


def _request(draft: Draft, job: dict[str, Any]) -> None:
    if "command" in job:
        raise InvalidInput("it runs a command, and commands are never run")
    if "navigate" in job:
        job |= {"url": job.pop("navigate"), "use_browser": "true"}
    if not isinstance(url := job.pop("url", None), str):
        raise InvalidInput("it has no URL")
    if params := job.pop("params", None):
        address, mark, fragment = url.partition("#")
        query = urlencode(params, doseq=True) if isinstance(params, dict) else params
        if not isinstance(query, str):
            raise InvalidInput("`params` must map names to values")
        url = f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}"
    set_url(draft, url)
    note_method(draft, str(job.pop("method", "")), bool(job.pop("data", None)))
    named = {name: job.pop(key) for key, name in (("useragent", "User-Agent"), ("referer", "Referer")) if key in job}
    add_headers(draft, _mapping(job, "headers") | named)
    add_cookies(draft, _mapping(job, "cookies"))
    if login := job.pop("http_credentials", None):
        set_login(draft, *str(login).partition(":")[::2])
    proxies = {key: job.pop(key, None) for key in ("proxy", "http_proxy", "https_proxy")}
    if proxy := proxies["proxy"] or proxies["http_proxy" if url.startswith("http:") else "https_proxy"]:
        draft.fields["proxy"] = proxy


def _browser(draft: Draft, job: dict[str, Any]) -> None:
    if _is_off(job.pop("use_browser", "false")):
        return
    waits: list[object] = []
    for key in ("wait_for", "wait_for_selector"):
        if all(isinstance(selector, str) for selector in _flat(job.get(key))):
            waits += _flat(job.pop(key))
    if seconds := _number(job.get("wait_for_timeout")):
        del job["wait_for_timeout"]
        waits.append(min(seconds, MAX_WAIT_SECONDS))
        if seconds > MAX_WAIT_SECONDS:
            draft.note(f"its wait became {MAX_WAIT_SECONDS} seconds, the longest there is")
    draft.fields |= {"render": True, "steps": [{"wait": wait} for wait in waits]}


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value) else None


def _numbers(draft: Draft, job: dict[str, Any]) -> None:
    for key, limit in _LIMITS.items():
        if (number := _number(job.get(key))) is not None:
            del job[key]
            # A timeout of 0 is none at all.
            too_much = number > limit or (key == "timeout" and not number)
            draft.fields[key] = limit if too_much else number
            if too_much:
                draft.note(f"`{key}` became {limit}, the most there is")
