"""Which websites does a table describe, as a spreadsheet saves it?"""

from collections.abc import Iterator, Sequence

from sitewarden.configuration.cells import fill
from sitewarden.configuration.drafts import Draft, Reading, gather, quoted
from sitewarden.configuration.layout import MAX_COLUMNS, Layout
from sitewarden.configuration.limits import MAX_WEBSITES, Allowance
from sitewarden.configuration.rows import Row, looks_like_url, rows_of
from sitewarden.configuration.url_list import check_listed
from sitewarden.errors import InvalidInput


def read_table(lines: Sequence[str], layout: Layout) -> Reading:
    unread: set[int] = set()
    drafts = gather(_drafts(lines, layout, unread))
    warnings = []
    if layout.header:
        headings = layout.header.cells
    else:
        headings = []
        guesses = ", ".join(f"column {n + 1} as the {column.field}" for n, column in sorted(layout.columns.items()))
        warnings.append(f"no header was recognised, so the table was read with {guesses}")
    for index in sorted(unread):
        heading = f" ({quoted(headings[index])})" if any(headings[index : index + 1]) else ""
        warnings.append(
            f"column {index + 1}{heading} is not carried over: it names no setting, or one that another has"
        )
    return Reading("csv", drafts, warnings)


def _drafts(lines: Sequence[str], layout: Layout, unread: set[int]) -> Iterator[Draft]:
    header, skipped = layout.header, Allowance(MAX_WEBSITES, "comments")
    for row in rows_of(lines, layout.separator, layout.start):
        has_url = any(map(looks_like_url, row.cells[:MAX_COLUMNS]))
        is_heading = header and (row.cells == header.cells or (row.line < header.line and not has_url))
        if is_heading or (row.cells[0].startswith("#") and not has_url):
            skipped.spend()
            continue
        draft = Draft(f"line {row.line}")
        try:
            _fill(draft, row, layout)
            unread.update(n for n, cell in enumerate(row.cells[:MAX_COLUMNS]) if cell and n not in layout.columns)
        except InvalidInput as error:
            draft.refusal = str(error)
        yield draft


def _fill(draft: Draft, row: Row, layout: Layout) -> None:
    if row.broken:
        raise InvalidInput('one of its quotes (") is not closed')
    if row.cells[0].startswith(("# ", "#http")):
        raise InvalidInput("it is a comment")
    if layout.header and any(row.cells[len(layout.header.cells) :]):
        raise InvalidInput(f"it has more cells than the header; put quotes round one that holds {layout.separator!r}")
    # The URL is the first, so that a refusal can name it.
    for index, column in layout.columns.items():
        try:
            fill(draft, column, row.cells[index] if index < len(row.cells) else "")
        except InvalidInput as error:
            raise InvalidInput(f"{column.field}: {error}") from None
        if column.field == "url":
            check_listed(draft)
