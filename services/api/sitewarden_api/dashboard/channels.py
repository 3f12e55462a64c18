"""The pages for channels."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
