"""The routes for one's own account, and for a customer's users, tokens and audit log."""

from sitewarden_api.accounts import audit, own, tokens, users

ROUTES = [*own.ROUTES, *users.ROUTES, *tokens.ROUTES, *audit.ROUTES]
