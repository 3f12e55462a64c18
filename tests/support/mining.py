"""Texts to copy, and pages as a crawl would have stored them."""

import random
from hashlib import sha256

import zstandard

from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Body, Page, Reply
from sitewarden.detect import Capture, Rules, likeness
from sitewarden.detect.reading import read
from sitewarden.page_keys import page_key

ESSAY = (
    "The keeper climbed the tower every evening at dusk, carrying two cans of oil and a rag for the brass.\n"
    "In winter the spray froze on the gallery rail, and he chipped it away with the back of a hatchet before"
    " lighting the lamp. Ships from the northern ports knew the light by its slow double flash, and their masters"
    " sent him tobacco at Christmas.\n"
    "When the engineers came to install electricity, he showed them round politely, signed their papers, and"
    " rowed to the mainland without once looking back. His logbooks, forty years of wind and weather in a small"
    " slanting hand, now lie in the county museum beside a stuffed gannet."
)
SHOP = """<!doctype html><html lang=en><title>Chandlery</title><base href="/shop/">
<meta name=description content="Rope and more"><meta name=csrf-token content=secret>
<script type="application/ld+json">{"@graph": [
 {"@type": "Organization", "name": "Chandlery"},
 {"@type": ["https://schema.org/Product"], "name": "Rope", "offers": [{"price": 12.5}, {"price": 99}]},
 {"@type": "Product", "name": "Anchor", "offers": {"price": "80"}}]}</script>
<script type="application/ld+json">{broken</script>
<nav><a href="/">Home</a></nav><main><h1>On  offer</h1>
<div class=item data-sku=r1><h2><a href="rope#top">Rope</a></h2><p class=price>$<b>12</b>.50</p>
 <i class=tag>hemp</i><i class=tag>long</i></div>
<div class=item data-sku=a1><h2>=Anchor</h2><div class=about><p>Heavy</p><p>iron<br>cast</p><script>x()</script></div>
</div></main><footer>All rights reserved</footer>"""


def prose(seed, words):
    draw = random.Random(seed)
    made = ["".join(draw.choices("bdfghkmnprstvaeu", k=6)) + ("." if n % 8 == 7 else "") for n in range(words)]
    return " ".join(made)


def article(text, title="A page", head=""):
    paragraphs = "".join(f"<p>{line}</p>" for line in text.splitlines())
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body><main>{paragraphs}</main></body></html>"
    )


def a_capture(body, content_type="text/html; charset=utf-8", url="https://shop.example/"):
    return Capture(url, body.encode(), (("content-type", content_type),), utc_now())


async def store(db, pages, website_id=1):
    """Each URL has its markup, or a dictionary of `body`, `landing` and the fields of a page."""
    records, bodies = [], []
    for url, given in pages.items():
        fields = {"body": given} if isinstance(given, str) else dict(given)
        capture = a_capture(fields.pop("body", f"<p>{url}"), url=fields.pop("landing", url))
        digest, document = sha256(capture.body).hexdigest(), read(capture, Rules())
        facts = {"url": capture.url, "status": 200, "headers": capture.headers, "date": capture.date}
        reply = Reply(body_id=f"{website_id}:{digest}", body_digest=digest, size=len(capture.body), **facts)
        usual = {"links": document.links, "signature": likeness.signature_of(document, url), "version": 1}
        usual |= {"baseline": reply, "last_seen": reply, "document_digest": document.digest()}
        records.append(Page(website_id=website_id, key=page_key(url), url=url, **usual | fields))
        bodies.append(Body(reply.body_id, website_id, zstandard.compress(capture.body)))
    await db.snapshots.add_bodies(bodies)
    await db.pages.swap_many(records)
