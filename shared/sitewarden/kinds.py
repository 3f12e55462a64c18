"""Which of a website's stored pages are pages to a visitor? Scripts, sitemaps and assets are stored beside them."""

from sitewarden.crawldb.records import Kind, Page
from sitewarden.ids import derived_id
from sitewarden.urls import normalise

_OTHERS = (Kind.ASSET, Kind.SCRIPT, Kind.SITEMAP)


def key_of(kind: Kind, url: str) -> str:
    """Of what is no page, so that one URL can be both."""
    return derived_id(kind, normalise(url))


def kind_of(key: str, url: str) -> Kind:
    """`url` is the one first requested."""
    return next((kind for kind in _OTHERS if key == key_of(kind, url)), Kind.PAGE)


def has_content(page: Page) -> bool:
    """It was read, is still there, and is no redirect or soft 404. It may be a duplicate."""
    if page.last_seen is None or page.removed or page.soft_404 or not 200 <= page.last_seen.status < 300:
        return False
    return kind_of(page.key, page.url) is Kind.PAGE
