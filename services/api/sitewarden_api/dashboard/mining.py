"""The pages for mining."""

from sitewarden_api.dashboard import originals, records

PAGES = [*records.PAGES, *originals.PAGES]
