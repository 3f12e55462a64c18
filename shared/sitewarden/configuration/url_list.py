"""Which websites does a list of URLs describe, one on a line?"""

import re
from collections.abc import Iterator, Sequence

from sitewarden.configuration.columns import SITE, column_named
from sitewarden.configuration.drafts import Draft, Reading, gather, quoted
from sitewarden.configuration.requests import set_url
from sitewarden.configuration.rows import looks_like_url
from sitewarden.configuration.text import CONTROLS
from sitewarden.errors import InvalidInput

_COMMENT = re.compile(r"(?:^|\s)#.*|^//\s.*|^[-=]{3,}$")
_BULLET = re.compile(r"^(?:[-*•]|[0-9]{1,6}[.)])\s+")
_WRAPPED = re.compile(r""""([^"]*)"|'([^']*)'|<([^>]*)>""")
_SECOND_URL = re.compile(r"[^?]*[,;|]\"?https?://|.*\shttps?://")


def read_list(lines: Sequence[str]) -> Reading:
    return Reading("list", gather(_drafts(lines)))


def check_listed(draft: Draft) -> None:
    """A website takes any word for a host, and here that would be a heading or a remark."""
    if not (url := draft.fields.get("url")):
        raise InvalidInput("it has no URL")
    if CONTROLS.search(url):
        raise InvalidInput("it holds a control character")
    if "://" not in url and not looks_like_url(url):
        del draft.fields["url"]
        raise InvalidInput(f"{quoted(url)} is not a URL; if it is a host, put https:// before it")
    if _SECOND_URL.match(url):
        raise InvalidInput("it holds more than one URL; give each a line of its own")


def _drafts(lines: Sequence[str]) -> Iterator[Draft]:
    started = False
    for number, line in enumerate(lines, 1):
        text = _BULLET.sub("", _COMMENT.sub("", line.strip()).strip()).rstrip(",;\t ")
        if wrapped := _WRAPPED.fullmatch(text):
            text = "".join(filter(None, wrapped.groups())).strip()
        if not text or (not started and (column := column_named(text)) and column.field in ("url", SITE)):
            continue
        draft = Draft(f"line {number}")
        url, *rest = text.split(maxsplit=1)
        if rest and looks_like_url(url) and not looks_like_url(rest[0].split()[0]):
            draft.fields["name"], text = rest[0], url
            draft.note("the text after the URL became its name; write %20 for a space in a URL")
        set_url(draft, text)
        try:
            check_listed(draft)
            started = True
        except InvalidInput as error:
            draft.refusal = str(error)
        yield draft
