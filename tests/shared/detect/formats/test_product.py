import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sitewarden.detect.formats.product import product_facts

OFFER = {"price": 1299.9, "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}
KETTLE = {"@type": "Product", "name": "Kettle", "brand": {"name": "Maker"}, "offers": OFFER}
FACTS = [("availability", "Kettle", "in stock"), ("price", "Kettle", "1299.90 EUR")]
MICRODATA = """<div itemscope><div itemprop="brand" itemscope><b itemprop="name">Maker</b></div>
<div itemprop="offers" itemscope><b itemprop="price">1.299,90 €</b><meta itemprop="priceCurrency" content="EUR">
<link itemprop="availability" href="http://schema.org/InStock"></div><h1 itemprop="name">Kettle</h1></div>"""


def script(data, wrapper="{}"):
    return f'<script type="application/ld+json">{wrapper.format(json.dumps(data))}</script>'


def facts(html):
    return [(fact.kind, fact.key, fact.value) for fact in product_facts(LexborHTMLParser(html))]


@pytest.mark.parametrize(
    "html",
    [
        script(KETTLE),
        script({"@graph": [{"@type": "WebSite", "name": "Shop"}, KETTLE]}),
        script([{**KETTLE, "offers": [{**OFFER, "price": "1299,90", "availability": "InStock"}]}]),
        script(KETTLE, "//<![CDATA[\n{};\n//]]>"),
        script([KETTLE], "<!-- {} -->"),
        MICRODATA,
        MICRODATA.replace('"price">', '"price" content="1299.900">'),
        MICRODATA + script(KETTLE),
    ],
    ids=range(8),
)
def test_every_notation_gives_the_same_facts(html):
    assert facts(html) == FACTS


def test_offers_are_told_apart_whatever_their_order():
    offers = [{"sku": "red", "price": 5}, {"sku": "blue", "price": 6}, {"lowPrice": 5, "highPrice": 6}]
    assert facts(script({"name": "Mug", "offers": offers})) == facts(script({"name": "Mug", "offers": offers[::-1]}))
    assert facts(script({"name": "Mug", "offers": offers})) == [
        ("price", "Mug", "from 5"),
        ("price", "Mug (2)", "up to 6"),
        ("price", "Mug, blue", "6"),
        ("price", "Mug, red", "5"),
    ]


@pytest.mark.parametrize("other", ['{"price": ', '{"price": ' + "[" * 5000, '{"name": "An article"}'], ids=range(3))
def test_other_and_broken_data_is_passed_over(other):
    assert facts(f'<script type="application/ld+json">{other}</script><p itemprop>x</p>{script(KETTLE)}') == FACTS


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.recursive(
        st.none() | st.floats() | st.text(max_size=5),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*OFFER, "name", "@value"]), inner),
        max_leaves=10,
    )
)
def test_any_data_gives_facts_with_values_and_keys_of_their_own(data):
    found = facts(script(data))
    assert all(value for _, _, value in found)
    assert len({(kind, key) for kind, key, _ in found}) == len(found)
