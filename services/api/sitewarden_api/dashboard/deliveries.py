"""The pages for deliveries."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
