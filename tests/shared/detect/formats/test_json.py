import json

from hypothesis import given, settings
from hypothesis import strategies as st

TYPE = "application/json"
SHOP = '{"tookMs": 4, "rows": [{"id": 7, "price": 24.90}, {"id": 9, "price": 1.8e1}], "tags": ["a", null]}'
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from(["", "1", "null", "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "a", "a.b", ""]), inner),
    max_leaves=8,
)


def test_each_value_is_named_by_its_path(read):
    assert [(block.text, block.key, block.context) for block in read(SHOP).blocks] == [
        ("$.rows[id=7].id: 7", "$.rows[id=7].id", "id"),
        ("$.rows[id=7].price: 24.9", "$.rows[id=7].price", "price"),
        ("$.rows[id=9].id: 9", "$.rows[id=9].id", "id"),
        ("$.rows[id=9].price: 18", "$.rows[id=9].price", "price"),
        ('$.tags[]: "a"', "", "tags"),
        ("$.tags[]: null", "", "tags"),
        ("$.tookMs: 4", "$.tookMs", "took ms"),
    ]


def test_an_item_added_at_the_top_renames_no_other(texts):
    assert set(texts(SHOP.replace("[{", '[{"id": 1}, {'))) - set(texts(SHOP)) == {"$.rows[id=1].id: 1"}


def test_items_without_a_name_of_their_own_go_by_position(texts):
    assert texts('[{"id": 1}, {"id": 1}]') == ["$[0].id: 1", "$[1].id: 1"]


def test_a_row_of_plain_values_is_one_block(texts):
    assert texts('[["kettle", 25], ["lamp", 18]]') == ['$[]: "kettle" | 25', '$[]: "lamp" | 18']


def test_no_digit_is_rounded_away(texts):
    number = "1234567890123456789012345678901234567890.000000000000000000001"
    assert texts(f"[{number}, 100]") == [f"$[]: {number}", "$[]: 100"]


def test_a_repeated_key_keeps_both_values(texts):
    assert texts('{"a": 1, "a": 2}') == ["$.a[]: 1", "$.a[]: 2"]


def test_json_lines_and_a_guard_prefix_are_read(texts):
    assert (
        texts('{"id": 1}\n{"id": 2}\n') == texts(')]}\',\n[{"id": 1}, {"id": 2}]') == ["$[id=1].id: 1", "$[id=2].id: 2"]
    )


def test_an_ignored_field_does_not_name_its_item(texts):
    assert texts(SHOP, ignore=("$..id", "$.tags", "$.tookMs")) == ["$.rows[0].price: 24.9", "$.rows[1].price: 18"]


def test_only_keeps_its_values_and_reports_a_path_that_is_gone(read):
    document = read(SHOP, only=("$.rows[?@.price < 20].price", "$.gone"))
    assert [block.text for block in document.blocks] == ["$.rows[id=9].price: 18"]
    assert (document.selected, document.unmatched) == (True, ("$.gone",))


def test_a_path_with_an_index_follows_the_position(texts):
    assert texts(SHOP, only=("$.rows[0].price",)) == ["$.rows[0].price: 24.9"]


@settings(derandomize=True, deadline=None, database=None)
@given(VALUES)
def test_key_order_spacing_and_escapes_change_nothing(read, value):
    rewritten = json.dumps(value, sort_keys=True, indent=2, ensure_ascii=False)
    assert read(json.dumps(value), TYPE) == read(rewritten, TYPE)


@settings(derandomize=True, deadline=None, database=None)
@given(VALUES, st.data())
def test_an_edit_to_any_value_changes_the_document(read, value, data):
    holder = [value]
    before = read(json.dumps(holder), TYPE)
    parent, key = holder, 0
    while isinstance(parent[key], dict | list) and parent[key]:
        parent = parent[key]
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    parent[key] = json.dumps(parent[key])
    assert read(json.dumps(holder), TYPE).digest() != before.digest()
