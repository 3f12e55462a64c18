"""The routes for history."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
