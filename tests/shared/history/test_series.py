import json
from decimal import Decimal

import pytest

from sitewarden.detect import Capture
from sitewarden.history.series import tracks_of


def found(*bodies, selector=None, content_type="text/html"):
    captures = [Capture("https://shop.example/", body.encode(), (("content-type", content_type),)) for body in bodies]
    return {track.label: [*map(float, track.values.values())] for track in tracks_of(captures, selector)}


@pytest.mark.parametrize(
    ("language", "texts", "values"),
    [
        ("en", ["$1,299.00", "$999.50"], [1299, 999.5]),
        ("de", ["1.299,00 €", "1.199 €"], [1299, 1199]),
        ("de", ["1,859 €", "1,799 €"], [1.859, 1.799]),
        ("en", ["£1.859", "£1.799"], [1.859, 1.799]),
        ("", ["1.85 €", "1.859 €"], [1.85, 1.859]),
        ("fr", ["12 499,90 €", "9 999 €"], [12499.9, 9999]),
        ("de-CH", ["CHF 1'250.–", "CHF 1’190.–"], [1250, 1190]),
        ("hi", ["₹1,23,456", "₹99,999"], [123456, 99999]),
        ("ja", ["1万2000円", "9,800円"], [12000, 9800]),
        ("ar", ["١٢٫٥", "١٣٫٧٥"], [12.5, 13.75]),
        ("en", ["−3 °C", "4 °C"], [-3, 4]),
        ("en", ["$30", "<s>$30</s> $25"], [30, 25]),
    ],
)
def test_a_price_is_read_in_its_own_notation(language, texts, values):
    assert found(*(f"<html lang='{language}'><h1>Kettle</h1><p>{text}</p>" for text in texts)) == {"Kettle": values}


def test_each_product_keeps_its_price_when_the_list_is_reordered():
    def shop(*products):
        return "".join(f"<div><h3>{name}</h3><p>In stock</p><p>Price: ${price}</p></div>" for name, price in products)

    tracks = found(shop(("Mug 2", 5), ("Jug", 9), ("Pot", 20)), shop(("Pan", 7), ("Pot", 20), ("Jug", 8), ("Mug 2", 6)))
    assert tracks == {"Mug 2: Price: $…": [5, 6], "Jug: Price: $…": [9, 8]}


def test_a_cell_is_known_by_its_row_and_column():
    def table(*rows):
        cells = "".join(f"<tr><td>{'<td>'.join(row.split())}" for row in rows)
        return f"<table><tr><th>Currency<th>Buy<th>Sell{cells}</table>"

    assert found(table("USD 1.08 1.10", "GBP 0.85 0.87"), table("GBP 0.85 0.88", "USD 1.08 1.10")) == {
        "GBP: Sell": [0.87, 0.88]
    }


def test_product_data_comes_first_and_dates_and_still_numbers_are_left_out():
    def page(price, seats, day):
        offer = json.dumps({"@type": "Product", "name": "Ferry", "offers": {"price": price, "priceCurrency": "EUR"}})
        return (
            f"<script type=application/ld+json>{offer}</script><p>Only {seats} left</p><p>€{price}</p>"
            f"<p>Updated on {day} March 2027 at {day}:15, build v{day}</p><p>Since 1921</p>"
        )

    assert [*found(page("24.90", "2 seats", 11), page("19.90", "1 seat", 12)).items()] == [
        ("Ferry", [24.9, 19.9]),
        ("Only … seat left", [2, 1]),
    ]


def test_json_values_are_known_by_their_paths():
    bodies = [
        json.dumps({"rates": [{"code": "USD", "rate": rate}], "at": f"2027-01-0{n}"})
        for n, rate in ((1, 1.085), (2, 1.1))
    ]
    assert found(*bodies, content_type="application/json") == {"$.rates[code=USD].rate": [1.085, 1.1]}
    assert found(*bodies, content_type="application/json", selector="$.rates[0].rate") == {
        "$.rates[0].rate": [1.085, 1.1]
    }


def test_a_selector_gives_its_price_whether_it_moved_or_not_and_skips_where_it_is_missing():
    bodies = ["<p class=p>Pack of 6 for <b>$4.50</b>", "<p>Sold out", "<p class=p>Now $4.50 a pack"]
    (track,) = tracks_of([Capture("https://shop.example/", body.encode()) for body in bodies], ".p")
    assert (track.values, track.unit) == ({0: Decimal("4.50"), 2: Decimal("4.50")}, "$")


def test_a_list_without_headings_and_rows_that_begin_with_a_tick_box_go_by_their_names():
    def shop(*products):
        items = "".join(f"<li><div>{name}</div><div>€{price}</div>" for name, price in products)
        rows = "".join(f"<tr><td><input type=checkbox><td>{name} box<td>{price * 10}" for name, price in products)
        return f"<h1>Shop</h1><ul>{items}</ul><table>{rows}</table>"

    tracks = found(shop(("Mug", 5), ("Jug", 9)), shop(("Jug", 8), ("Mug", 5)))
    assert tracks == {"Jug": [9, 8], "Jug box: column 3": [90, 80]}
    price_first = "<h1>Shop</h1><ul><li><p>€{}</p><h3>{}</h3><li><p>€{}</p><h3>{}</h3></ul>"
    assert found(price_first.format(5, "Mug", 9, "Jug"), price_first.format(8, "Jug", 5, "Mug")) == {"Jug": [9, 8]}
