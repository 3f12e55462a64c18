"""The scheduler: due websites and outside requests become runs."""

from sitewarden_scheduler.service import Scheduler

__all__ = ["Scheduler"]
