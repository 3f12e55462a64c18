"""The pages for feedback."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
