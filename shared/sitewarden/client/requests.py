"""Which crawl does a caller mean?"""

from pydantic import ValidationError

from sitewarden.errors import InvalidInput
from sitewarden.messages import CrawlRequested
from sitewarden.wire import explain


def crawl_request(website: int | str, max_depth: int | None) -> CrawlRequested:
    named = "url" if isinstance(website, str) else "website_id"
    try:
        return CrawlRequested.model_validate({named: website, "max_depth": max_depth})
    except ValidationError as error:
        raise InvalidInput(explain(error)) from None
