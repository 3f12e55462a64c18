"""Users, their tokens and sessions, quotas, and the audit log."""
