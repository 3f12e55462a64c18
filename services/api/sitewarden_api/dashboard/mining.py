"""The pages for mining."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
