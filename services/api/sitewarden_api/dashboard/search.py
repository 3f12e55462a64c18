"""The pages for search."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
