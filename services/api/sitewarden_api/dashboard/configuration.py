"""The pages for configuration."""

from sitewarden_api.dashboard.visit import Page

PAGES: list[Page] = []
