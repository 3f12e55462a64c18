"""The routes for history: pages, their snapshots and numbers, and the inventory."""

from sitewarden_api.history import inventory, numbers, pages, snapshots, timeline

ROUTES = [*pages.ROUTES, *timeline.ROUTES, *numbers.ROUTES, *snapshots.ROUTES, *inventory.ROUTES]
