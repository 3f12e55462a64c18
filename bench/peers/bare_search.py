"""What does a search cost in tantivy and aiohttp alone? It indexes a file of JSON lines, and serves on a port."""

import json
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import tantivy
import uvloop
from aiohttp import web

SNIPPET_LENGTH = 200
CONSTANT = json.dumps([{"title": "t" * 50, "snippet": "s" * SNIPPET_LENGTH, "link": "l" * 50}] * 10).encode()


@cache
def build(stores_text: bool) -> tuple[tantivy.Index, tantivy.Searcher, tantivy.Schema]:
    """At the first request, which is not timed."""
    pages = Path(sys.argv[1])
    builder = tantivy.SchemaBuilder().add_text_field("title", stored=True).add_text_field("text", stored=stores_text)
    for name in ("link", "lead"):
        builder.add_bytes_field(name, stored=True)
    index = tantivy.Index(builder.build(), tempfile.mkdtemp(dir=pages.parent))
    with index.writer(num_threads=1) as writer, pages.open() as lines:
        for link, title, text in map(json.loads, lines):
            stored = {"link": link.encode(), "lead": text[:SNIPPET_LENGTH].encode()}
            writer.add_document(tantivy.Document(title=title, text=text, **stored))
    index.reload()
    return index, index.searcher(), index.schema


async def search(shows_match: bool, request: web.Request) -> web.Response:
    index, searcher, schema = build(shows_match)
    query, _ = index.parse_query_lenient(request.query["query"], ["title", "text"], conjunction_by_default=True)
    pages = [searcher.doc(address) for _, address in searcher.search(query, 10).hits]
    if shows_match:
        generator = tantivy.SnippetGenerator.create(searcher, query, schema, "text")
        snippets = [generator.snippet_from_doc(page).fragment() for page in pages]
    else:
        snippets = [page["lead"][0].decode() for page in pages]
    found = zip(pages, snippets, strict=True)
    return web.json_response([{"title": p["title"][0], "snippet": s, "link": p["link"][0].decode()} for p, s in found])


async def constant(request: web.Request) -> web.Response:
    return web.Response(body=CONSTANT, content_type="application/json")


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get("/matches", partial(search, True))
    app.router.add_get("/openings", partial(search, False))
    app.router.add_get("/constant", constant)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]), access_log=None, loop=uvloop.new_event_loop())
