import pytest

STOCK = (
    '<stock xmlns="urn:s"><item sku="K1" unit="box"><left>4</left></item><item sku="L2"><left>0</left></item></stock>'
)


def test_each_value_is_named_by_its_path(texts):
    assert texts(STOCK) == [
        "$.stock.item[@sku=K1].@sku: K1",
        "$.stock.item[@sku=K1].@unit: box",
        "$.stock.item[@sku=K1].left: 4",
        "$.stock.item[@sku=L2].@sku: L2",
        "$.stock.item[@sku=L2].left: 0",
    ]


def test_layout_prefixes_comments_and_attribute_order_change_nothing(read):
    rewritten = """
    <?xml version="1.0" encoding="UTF-8"?> <!-- made at noon -->
    <s:stock xmlns:s="urn:s">
      <s:item unit='box' sku='K1'> <s:left><![CDATA[4]]></s:left> </s:item>
      <s:item sku="L2"><s:left> &#48; </s:left></s:item>
    </s:stock>"""
    assert read(rewritten) == read(STOCK)


def test_prose_stays_whole_and_keeps_its_attributes(texts):
    assert texts('<note>Pay <ref to="A">here</ref> today</note>') == [
        "$.note.#text: Pay here today",
        "$.note.ref.@to: A",
    ]


def test_paths_select_in_xml_too(texts):
    assert texts(STOCK, only=("$..item[?@.@sku == 'L2'].left",)) == ["$.stock.item[@sku=L2].left: 0"]


@pytest.mark.parametrize("content_type", [None, "application/xml"])
def test_a_declared_entity_is_never_expanded(texts, content_type):
    body = '<!DOCTYPE r [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]><r x="&b;">&b;</r>'
    assert texts(body, content_type) == [body]


def test_no_external_file_is_read(texts, tmp_path):
    (tmp_path / "words").write_text("private")
    (tmp_path / "dtd").write_text('<!ENTITY word "private">')
    entity = f'<!DOCTYPE r [<!ENTITY word SYSTEM "{(tmp_path / "words").as_uri()}">]><r>&word;</r>'
    assert texts(entity, "text/xml") == [entity]
    assert texts(f'<!DOCTYPE r SYSTEM "{(tmp_path / "dtd").as_uri()}"><r>&word;</r>', "text/xml") == ["$.r: &word;"]
