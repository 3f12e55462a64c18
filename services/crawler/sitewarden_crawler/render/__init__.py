"""Pages as Chromium builds them. Playwright is an optional extra, and is imported only when a browser starts."""

from sitewarden_crawler.render.courier import RenderingCourier
from sitewarden_crawler.render.installation import why_unavailable
from sitewarden_crawler.render.pool import Browsers

__all__ = ["Browsers", "RenderingCourier", "why_unavailable"]
