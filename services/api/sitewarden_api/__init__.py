"""The REST API."""

from sitewarden_api.app import make_app
from sitewarden_api.call import Backend

__all__ = ["Backend", "make_app"]
