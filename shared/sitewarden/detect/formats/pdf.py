"""PDF, by its text and not by its creation date, id or compression."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from sitewarden.detect.document import Block, Document, Fact
from sitewarden.detect.formats.binary import by_hash
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.limits import MAX_PDF_BYTES, MAX_PDF_PAGES, MAX_TEXT_BYTES, check_limit, collect
from sitewarden.detect.formats.text import lines
from sitewarden.detect.model import Rules, Unreadable

# PDFium allows one call at a time in a process, even on different files. So every object is also closed under the
# lock, and none is left for the garbage collector to close from another thread.
_PDFIUM = threading.Lock()


def read_pdf(body: Body, rules: Rules) -> Document | None:
    if not body.is_pdf:
        return None
    check_limit(len(body.data), MAX_PDF_BYTES, "bytes")
    with _PDFIUM:
        import pypdfium2  # type: ignore[import-untyped]

        try:
            with closing(pypdfium2.PdfDocument(body.data)) as pdf:
                check_limit(len(pdf), MAX_PDF_PAGES, "pages")
                pictures: list[Fact] = []
                return Document("pdf", collect(_blocks(pdf, pictures)), tuple(pictures))
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                return by_hash(body.data)
            raise Unreadable(f"the PDF is damaged or cut short: {error}") from None


def _blocks(pdf: Any, pictures: list[Fact]) -> Iterator[Block]:
    for index in range(len(pdf)):
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
            check_limit(text_page.count_chars(), MAX_TEXT_BYTES, "characters on one page")
            # PDFium joins a word that is hyphenated at the end of a line, and leaves U+FFFE where the hyphen was.
            blocks = list(lines(text_page.get_text_range().replace("\ufffe", "")))
            if not blocks and (digest := _drawing(page)):
                pictures.append(Fact("bytes", f"page {index + 1}", f"a page without text, SHA-256 {digest}"))
        yield from blocks


def _drawing(page: Any) -> str | None:
    """A scanned page has no text, so its images and the places of its shapes stand for it."""
    from pypdfium2 import PdfImage

    digest = hashlib.sha256()
    shapes = 0
    for shape in page.get_objects():
        shapes += 1
        digest.update(repr([f"{edge:.0f}" for edge in shape.get_bounds()]).encode())
        if isinstance(shape, PdfImage):
            digest.update(shape.get_data())
    return digest.hexdigest() if shapes else None
