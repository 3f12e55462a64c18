"""JSON, by path and whatever the order of its keys."""

from sitewarden.detect.document import Document
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.values import read_values
from sitewarden.detect.model import Rules


def read_json(body: Body, rules: Rules) -> Document | None:
    return None if body.json is None else read_values("json", body.json, rules)
