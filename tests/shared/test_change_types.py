import re
from pathlib import Path

import pytest

from sitewarden.change_types import CHANGE_TYPES, check_change_type
from sitewarden.errors import InvalidInput

ROOT = Path(__file__).parents[2]
ENDINGS = "|".join({name.rpartition("_")[2] for name in CHANGE_TYPES})


def test_every_type_that_the_source_or_the_manual_names_can_be_asked_for():
    sources = [*ROOT.glob("shared/sitewarden/detect/**/*.py"), *ROOT.glob("services/crawler/**/*.py")]
    text = "".join(file.read_text() for file in (*sources, ROOT / "docs/detection.md", ROOT / "docs/rules.md"))
    named = set(re.findall(rf"[\"`]((?:[a-z]+_)+(?:{ENDINGS})|flapping)[\"`]", text))
    assert named == CHANGE_TYPES


def test_a_misspelt_type_is_refused_with_the_right_one():
    with pytest.raises(InvalidInput, match="the nearest are price_changed"):
        check_change_type("Price change")
