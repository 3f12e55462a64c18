"""The routes for search."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
