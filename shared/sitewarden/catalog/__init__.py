"""What did users configure? Customers, websites, channels and deliveries, in one schema on MySQL or SQLite."""

from sitewarden.catalog.catalog import Catalog

__all__ = ["Catalog"]
