from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewarden.detect.formats.limits import MAX_PDF_PAGES
from sitewarden.detect.model import Unreadable


def pdf(*pages, trailer=""):
    """A small PDF from the drawing commands of each page."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for commands in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(commands)}>>stream\n{commands}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()


def words(*lines):
    return "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"


def scan(pixel):
    return f"q 100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID {pixel} EI Q"


@pytest.mark.parametrize("content_type", [None, "application/pdf", "text/html"])
def test_a_pdf_is_its_lines_of_text(texts, content_type):
    body = pdf(words("Charges", "Adults 5.50"), words("Children free"))
    assert texts(body, content_type) == ["Charges", "Adults 5.50", "Children free"]


def test_a_new_id_and_other_page_breaks_change_nothing(read):
    assert read(pdf(words("One", "Two"), trailer="/ID[<01><02>]")) == read(pdf(words("One"), words("Two")))


def test_a_page_without_text_is_compared_by_its_image(read):
    document = read(pdf(words("Cover"), scan("a")))
    assert [(fact.kind, fact.key) for fact in document.facts] == [("bytes", "page 2")]
    assert document == read(pdf(words("Cover"), scan("a"), trailer="/ID[<01><02>]"))
    assert document != read(pdf(words("Cover"), scan("b")))


def test_a_pdf_with_a_password_is_compared_by_hash(read):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<01><02>]"
    assert read(pdf(words("Secret"), trailer=lock)).kind == "binary"


def test_a_damaged_or_endless_pdf_is_refused(read):
    with pytest.raises(Unreadable, match="damaged"):
        read(pdf(words("One"))[:60])
    with pytest.raises(Unreadable, match="2,000 pages"):
        read(pdf(*[""] * (MAX_PDF_PAGES + 1)))


def test_threads_can_read_at_once(texts):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda number: texts(pdf(words(f"File {number}"))), range(100)))
    assert results == [[f"File {number}"] for number in range(100)]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.tuples(st.integers(9, 700), st.integers(0, 255)), max_size=8))
def test_damage_gives_a_pdf_or_a_refusal(read, edits):
    body = bytearray(pdf(words("One"), scan("a")))
    for at, byte in edits:
        body[at % len(body) or 9] = byte
    try:
        outcome = read(bytes(body), "application/pdf").kind
    except Unreadable:
        outcome = "refused"
    assert outcome in ("pdf", "refused")
