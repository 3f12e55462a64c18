"""The routes for configuration."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
