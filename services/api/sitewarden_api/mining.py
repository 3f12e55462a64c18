"""The routes for mining."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
