"""The pages for dead_letters."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
