"""Which field does a column's heading name?"""

import re
from typing import NamedTuple

from sitewarden.configuration.frequencies import UNIT_SECONDS
from sitewarden.websites import WebsiteInput

PAUSED = "paused"
SITE = "site"
"""It holds the URL or the name; its cells tell which."""

_SYNONYMS = {
    "url": "urls uri link links address web_address adresse enlace lien",
    SITE: "sites website websites web_site web_page page pages domain domains host hostname webseite seite target",
    "name": "title label friendly_name display_name titel bezeichnung nom titre nombre título nome naam",
    "tags": "tag labels group groups category categories folder gruppe kategorie catégorie categoría",
    "frequency": "interval schedule every how_often freq period cadence recheck_time cron time_between_check"
    " intervall häufigkeit fréquence intervalle frecuencia intervalo",
    "max_depth": "depth tiefe profondeur",
    "max_pages": "page_limit page_budget",
    "only": "selector selectors css css_selector css_filter xpath filter filters include_filters",
    "ignore": "ignore_selector ignore_selectors subtractive_selectors",
    "alert_when": "condition conditions",
    "enabled": "active status state aktiv actif activo",
    PAUSED: "disabled inactive pause",
    "render": "browser javascript js use_browser",
    "rate": "rate_limit requests_per_second",
    "notify": "channel channels email e_mail alerts notification notifications notification_urls webhook",
    "headers": "header",
    "cookies": "cookie",
}
_FIELDS = {name.replace("_", ""): name for name in (*WebsiteInput.model_fields, PAUSED, SITE)} | {
    word.replace("_", ""): name for name, words in _SYNONYMS.items() for word in words.split()
}
_FILLERS = {"check", "crawl", "start", "watch", "monitor", "website", "site", "page", "the", "to", "in", "of", "is"}


class Column(NamedTuple):
    field: str
    unit: int | None = None
    """In seconds, from a heading such as "Interval (min)"."""


def column_named(heading: str) -> Column | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:100]).casefold()
    words = re.findall(r"[^\W_]+", spaced)
    if field := _FIELDS.get("".join(words)):
        return Column(field)
    unit = next((UNIT_SECONDS[word] for word in reversed(words) if word in UNIT_SECONDS), None)
    if unit and len(words) == 1:
        return Column("frequency", unit) if len(words[0]) > 4 and words[0].endswith("s") else None
    bare = re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", spaced))
    for kept in (bare, [word for word in bare if word not in _FILLERS and word not in UNIT_SECONDS]):
        field = _FIELDS.get("".join(kept))
        # "Max depth" has no unit, and "Min depth" is another thing.
        if field and (field in ("frequency", "timeout") or UNIT_SECONDS.keys().isdisjoint(bare)):
            return Column(field, unit)
    return None
