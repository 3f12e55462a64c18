from pathlib import Path

import pytest

from tests.shared.detect.replay import replay

ROOT = Path(__file__).parents[3]
COLLECTIONS = {
    "own pages": [ROOT / "tests/pages"],
    "outside pages": [ROOT.parent / "shared/corpus", ROOT.parent / "shared/cases"],
}


@pytest.mark.parametrize("collection", COLLECTIONS)
def test_real_pages_give_no_miss_and_at_most_one_false_alert_in_a_hundred(collection):
    folders = [meta.parent for root in COLLECTIONS[collection] for meta in sorted(root.glob("*/meta.json"))]
    if not folders and collection == "outside pages":
        pytest.skip("these pages belong to their publishers, and are not part of the project")
    outcomes = [(folder.name, outcome) for folder in folders for outcome in replay(folder)]

    def those(*verdicts):
        return [(name, outcome) for name, outcome in outcomes if outcome.verdict in verdicts]

    assert those("caught")
    assert those("miss", "error") == []
    assert len(those("false alert")) * 100 <= len(those("false alert", "quiet")), those("false alert")
