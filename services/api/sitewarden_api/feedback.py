"""The routes for feedback."""

from sitewarden_api.routing import Route

ROUTES: list[Route] = []
