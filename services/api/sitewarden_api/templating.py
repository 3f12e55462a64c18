"""How does a value become markup? Through templates that escape everything, with these few ways to word it."""

import re
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitewarden.clock import utc_now
from sitewarden.severity import Severity
from sitewarden.websites import Website
from sitewarden_api.excerpts import difference

_WEB = re.compile(r"https?://", re.IGNORECASE)


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _address(url: str) -> str:
    return _clip(url.removeprefix("https://").removesuffix("/"), 120)


def _name(website: Website | None) -> str:
    return _clip(website.name or _address(website.url), 80) if website else "A deleted website"


def _label(word: str) -> str:
    return "Noise" if word == Severity.INFO else _clip(word, 60).replace("_", " ").capitalize()


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _ago(moment: datetime) -> str:
    age = utc_now() - moment
    if age.days >= 14:
        return f"{moment.day} {moment:%b %Y}"
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if age.total_seconds() >= seconds:
            return f"{_counted(int(age.total_seconds() // seconds), unit)} ago"
    return "just now"


def _exactly(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


TEMPLATES = Environment(
    loader=PackageLoader("sitewarden_api"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    address=_address, ago=_ago, clip=_clip, counted=_counted, exactly=_exactly, label=_label, name=_name
)
TEMPLATES.tests["web_address"] = lambda url: bool(_WEB.match(url))
TEMPLATES.globals.update(difference=difference, severities=[*reversed(Severity)])
