"""The pages for websites."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
