"""The pages for history."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
