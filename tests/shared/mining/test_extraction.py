import json

import pytest

from sitewarden.detect import Rules, Unreadable
from sitewarden.detect.reading import read
from sitewarden.errors import InvalidInput
from sitewarden.mining.content import content_of
from sitewarden.mining.extraction import extract
from sitewarden.mining.rules import from_options, parse_rules
from sitewarden.websites import WebsiteInput, WebsiteSettings
from tests.support.mining import SHOP, a_capture


def records(body, content_type="text/html", **fields):
    return extract(a_capture(body, content_type), parse_rules(fields))


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("h1", "On offer"),
        ("h1::text", "On offer"),
        ("title", "Chandlery"),
        (".price", "$12.50"),
        (".about", "Heavy iron cast"),
        (".missing, h2", "Rope"),
        ("meta[name=description]", "Rope and more"),
        ("h2 a@href", "https://shop.example/shop/rope#top"),
        (".item::attr(DATA-SKU)", "r1"),
        ("all:.tag", ["hemp", "long"]),
        ("all: div@data-sku", ["r1", "a1"]),
        ("jsonld:Product.name", "Rope"),
        ("all:jsonld:product.offers.price", [12.5, 99, "80"]),
        ("jsonld:Organization", {"@type": "Organization", "name": "Chandlery"}),
        ("all:jsonld:*.name", ["Chandlery", "Rope", "Anchor"]),
        ("all:$..price", [12.5, 99, "80"]),
    ],
)
def test_a_rule_gives_its_value(rule, value):
    assert records(SHOP, field=rule) == [{"field": value}]


def test_each_match_is_a_record_of_what_is_inside_it():
    fields = {"sku": "each:.item@data-sku", "name": "h2", "price": ".item .price", "tags": "all:.tag"}
    others = {"own": "@class", "list": "page:h1", "seller": "jsonld:Organization.name"}
    same = {"own": "item", "list": "On offer", "seller": "Chandlery"}
    assert records(SHOP, **fields, **others) == [
        {"sku": "r1", "name": "Rope", "price": "$12.50", "tags": ["hemp", "long"], **same},
        {"sku": "a1", "name": "=Anchor", "price": None, "tags": [], **same},
    ]


def test_a_nested_record_keeps_its_own_values():
    thread = "<div class=c id=1><div class=c id=2><b>Bo</b></div><b>Al</b></div>"
    assert records(thread, id="each:.c@id", by="all:b") == [{"id": "1", "by": ["Al"]}, {"id": "2", "by": ["Bo"]}]


def test_each_thing_in_json_ld_or_json_is_a_record_in_the_order_of_the_page():
    found = records(SHOP, thing="each:jsonld:Product", price="jsonld:Product.offers.price", name="$.name", list="h1")
    assert [(each["name"], each["price"], each["list"]) for each in found] == [
        ("Rope", 12.5, "On offer"),
        ("Anchor", "80", "On offer"),
    ]
    body = json.dumps({"items": {name: {"name": name} for name in "zebra-crossing"}})
    found = records(body, "application/json", item="each:$.items.*", name="$.name", none="h1")
    assert [each["name"] for each in found] == list(dict.fromkeys("zebra-crossing"))


def test_odd_json_values_can_still_be_written():
    (found,) = records('{"a": "x\\ud800", "b": 1e999999, "c": NaN}', "application/json", all="$")
    assert json.dumps(found, ensure_ascii=False, allow_nan=False).encode()
    assert found["all"] == {"a": "x\ufffd", "b": "1E+999999", "c": "NaN"}


def test_a_page_on_which_nothing_matches_has_no_record():
    assert records(SHOP, a=".none", b="all:.none", c="jsonld:Event.name") == []


def test_a_page_that_would_give_too_much_is_refused():
    with pytest.raises(Unreadable, match="10,001 records"):
        records("<ul>" + "<li>x" * 10_001, row="each:li")
    with pytest.raises(Unreadable, match="more than 20,000,000 characters"):
        records("<div>" * 200 + "word " * 30_000, text="all:div")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["price"], "not NAME=RULE"),
        (["a=h1", "a=h2"], "given twice"),
        (["=h1"], "cannot name a field"),
        (["page_url=h1"], "cannot name a field"),
        (["a="], "it is empty"),
        (["a=h1[["], "not a CSS selector; give one such as"),
        (["a=//h1"], "XPath is not supported"),
        (["a=h1\0"], "not text"),
        (["a=@href"], "no each: element"),
        (["a=each:li", "b=each:p"], "only one rule may"),
        (["a=each:all:li"], "no other prefix"),
        (["a=jsonld:Product..name"], "a type and its properties"),
        (["a=" + "p" * 1001], "the limit is 1000"),
        ([f"a{n}=p" for n in range(51)], "the limit is 50"),
    ],
)
def test_a_rule_that_cannot_be_used_is_refused_with_the_cause(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        from_options(options)


def test_rules_are_checked_when_given_and_not_when_stored():
    assert from_options(["mail = a[href='x@y.example']"]) == {"mail": "a[href='x@y.example']"}
    with pytest.raises(ValueError, match="not a CSS selector"):
        WebsiteInput(url="https://shop.example/", extract={"a": "[["})
    assert WebsiteSettings(url="https://shop.example/", extract={"a": "[["}).extract == {"a": "[["}


def test_main_text_leaves_out_what_the_site_puts_round_it():
    page = (
        "<header>Site</header><div class=navheader>Prev Next</div><form><input> Search</form>"
        "<h1>Tides<a href=#t>¶</a></h1><p>High at noon.</p><img src=a.png alt=chart><p hidden>Unseen</p>"
        "<div class=advert>Buy</div><div class=menu>Soup of the day</div><aside>Links</aside><footer>Legal</footer>"
    )
    content = content_of(read(a_capture(page), Rules()))
    assert (content.title, content.headings) == ("Tides", ("Tides",))
    assert content.text == "Tides\nHigh at noon.\nSoup of the day"
    assert content_of(read(a_capture("<nav>Only this</nav>"), Rules())).text == "Only this"
