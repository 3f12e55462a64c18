"""The pages for runs."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
