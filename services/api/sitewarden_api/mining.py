"""The routes for mining."""

from sitewarden_api import jobs, originals, records

ROUTES = [*records.ROUTES, *originals.ROUTES, *jobs.ROUTES]
