"""The notifier: changes become deliveries, each retried on its own."""

from sitewarden_notifier.service import Notifier

__all__ = ["Notifier"]
