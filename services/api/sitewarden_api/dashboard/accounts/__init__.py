"""The pages for one's own account, and for administration."""

from sitewarden_api.dashboard.accounts import customers, overview, own, tokens, users

PAGES = [*own.PAGES, *users.PAGES, *tokens.PAGES, *overview.PAGES, *customers.PAGES]
