"""The routes for accounts."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
