"""The pages for accounts."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
