"""The routes for overview."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
