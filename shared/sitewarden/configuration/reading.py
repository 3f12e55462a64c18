"""Which format does a file have? Its content tells, and not its name."""

import re

from sitewarden.configuration.changedetection import read_backup, read_datastore
from sitewarden.configuration.changedetection.backup import ZIP
from sitewarden.configuration.drafts import Reading
from sitewarden.configuration.jobs import JOB_KEYS, read_jobs
from sitewarden.configuration.layout import layout_of
from sitewarden.configuration.limits import MAX_LINES, Allowance
from sitewarden.configuration.sites import SECTIONS, read_sites
from sitewarden.configuration.tables import read_table
from sitewarden.configuration.text import decode
from sitewarden.configuration.url_list import read_list
from sitewarden.configuration.yaml_tree import documents
from sitewarden.errors import InvalidInput

_KEYS = "|".join((*SECTIONS, *JOB_KEYS))
_YAML = re.compile(rf"""^[ \t]{{0,40}}(?:- +)?(?:\{{ *)?["']?(?:{_KEYS})["']? *:(?:[ \t]|$)""", re.MULTILINE)
_JSON = re.compile(r"""\s*(?:\{|\[\s*["{\]])""")
_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_FORMATS = "give a list of URLs, CSV, our YAML, a job file of urlwatch or webchanges, or a backup of changedetection.io"


def read_websites(content: bytes) -> Reading:
    """Raises `InvalidInput` if the file as a whole cannot be read. A row that cannot has its `refusal`."""
    if content.startswith(ZIP):
        reading = read_backup(content)
    else:
        text, warnings = decode(content)
        reading = _read_text(text)
        reading.warnings[:0] = warnings
    if not reading.drafts:
        raise InvalidInput(f"the file holds no websites; {_FORMATS}")
    return reading


def _read_text(text: str) -> Reading:
    Allowance(MAX_LINES, "lines").spend(text.count("\n"))
    if _PAGE.match(text):
        raise InvalidInput(f"this is HTML or XML; {_FORMATS}")
    if _JSON.match(text) and re.search(r'"watching"\s*:', text):
        return read_datastore({"url-watches.json": text.encode()})
    if _JSON.match(text) or _YAML.search(text):
        found = documents(text)
        if any(isinstance(each.value, dict) and not each.value.keys().isdisjoint(JOB_KEYS) for each in found):
            return read_jobs(found)
        return read_sites(found)
    lines = text.split("\n")
    return read_table(lines, layout) if (layout := layout_of(lines)) else read_list(lines)
