from decimal import Decimal

import pytest

from sitewarden.detect.jsonpath import parse_path, value_at
from sitewarden.detect.model import Unreadable
from sitewarden.detect.patterns import Budget
from sitewarden.errors import InvalidInput

SHOP = {
    "items": [
        {"name": "kettle", "price": Decimal(25), "sale": True},
        {"name": "lamp", "price": Decimal(1), "maker": {"name": "it's ours"}},
        {"name": "spade", "price": None},
    ],
    "odd key": "x",
}


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("$.items[0].name", ["kettle"]),
        ("json: $.items[-1].name", ["spade"]),
        ("$.items[7]", []),
        ("$.items[*].name", ["kettle", "lamp", "spade"]),
        ("$.items.*.name", ["kettle", "lamp", "spade"]),
        ("$.items[1:].name", ["lamp", "spade"]),
        ("$.items[0, 2, 0].name", ["kettle", "spade"]),
        ("$['odd key']", ["x"]),
        ('$["odd\\u0020key"]', ["x"]),
        ("$..name", ["it's ours", "kettle", "lamp", "spade"]),
        ("$..[1].name", ["lamp"]),
        ("$.items[?@.sale].name", ["kettle"]),
        ("$.items[?(@.price < 10)].name", ["lamp"]),
        ("$.items[?@.price == true].name", []),
        ("$.items[?@.price == null].name", ["spade"]),
        ("$.items[?@.sale != true].name", ["lamp", "spade"]),
        ("$.items[?@.name >= 'lamp'].name", ["lamp", "spade"]),
        ("$.items[?@.maker.name == 'it\\'s ours'].name", ["lamp"]),
    ],
)
def test_a_path_selects_its_values(path, values):
    assert sorted(value_at(place) for place in parse_path(path).select([SHOP], Budget())) == values


def test_repeated_selectors_do_not_multiply_the_results():
    value = "end"
    for _ in range(60):
        value = [value]
    assert len(parse_path("$" + "..[*,*]" * 8).select([value], Budget())) == 53


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("json:items", "starts with"),
        ("$.items[", "to its end"),
        ("$.a b", "at ' b'"),
        ("$[?match(@.a, 'x')]", "cannot be read"),
        ("$['\\q']", "backslash"),
        ("$" + ".a" * 17, "more than 16"),
    ],
)
def test_a_path_that_cannot_be_used_says_why(path, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_path(path)


def test_a_path_that_walks_a_large_body_again_and_again_is_stopped():
    with pytest.raises(Unreadable, match="too much work"):
        parse_path("$..[" + ",".join("*" * 16) + "]").select([[None] * 700_000], Budget())
