"""How does a value become markup? Through templates that escape everything, with these few ways to word it."""

import re
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitewarden.clock import utc_now
from sitewarden.excerpts import are_addresses, difference
from sitewarden.severity import Severity
from sitewarden.websites import Website
from sitewarden.wording import count, cut, moment

_WEB = re.compile(r"https?://", re.IGNORECASE)


def _address(url: str) -> str:
    return cut(url.removeprefix("https://").removesuffix("/"), 120)


def _name(website: Website | None) -> str:
    return cut(website.name or _address(website.url), 80) if website else "A deleted website"


def _label(word: str) -> str:
    return "Noise" if word == Severity.INFO else cut(word, 60).replace("_", " ").capitalize()


def _ago(when: datetime) -> str:
    age = utc_now() - when
    if age.days >= 14:
        return f"{when.day} {when:%b %Y}"
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if age.total_seconds() >= seconds:
            return f"{count(int(age.total_seconds() // seconds), unit)} ago"
    return "just now"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "…")) else ".")


TEMPLATES = Environment(
    loader=PackageLoader("sitewarden_api"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(address=_address, ago=_ago, clip=cut, counted=count, exactly=moment, label=_label, name=_name)
TEMPLATES.filters.update(sentence=_sentence, thousands="{:,}".format)
TEMPLATES.tests["web_address"] = lambda url: bool(_WEB.match(url))
TEMPLATES.globals.update(are_addresses=are_addresses, difference=difference, severities=[*reversed(Severity)])
