"""The routes for archive."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
