from tests.support.rendering import browsers, website  # noqa: F401
