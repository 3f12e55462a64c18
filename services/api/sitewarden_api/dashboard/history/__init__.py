"""The pages for history: a website's pages, their snapshots and numbers, the picker and the inventory."""

from sitewarden_api.dashboard.history import inventory, numbers, pages, picker, snapshots

PAGES = [*pages.PAGES, *numbers.PAGES, *snapshots.PAGES, *picker.PAGES, *inventory.PAGES]
