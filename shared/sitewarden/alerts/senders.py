"""Which sender serves a channel, and for how long may it try?"""

import asyncio
from typing import Self

from sitewarden.alerts.alert import Alert
from sitewarden.alerts.failure import Failure
from sitewarden.alerts.webhook import send_webhook
from sitewarden.channels import Channel
from sitewarden.runtime.guard import Guard
from sitewarden.runtime.http import guarded_session
from sitewarden.settings import Settings

LONGEST_SEND_SECONDS = 15


class Senders:
    def __init__(self, settings: Settings, guard: Guard, seconds: float = LONGEST_SEND_SECONDS) -> None:
        self._settings = settings
        self._guard = guard
        self._seconds = seconds

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        if settings.notify_allow_networks is None:
            return cls(settings, Guard(settings.allow_networks))
        return cls(settings, Guard(settings.notify_allow_networks, "SITEWARDEN_NOTIFY_ALLOW_NETWORKS"))

    async def __aenter__(self) -> Self:
        self._session = guarded_session(self._guard)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, channel: Channel, alert: Alert) -> Failure | None:
        """None means that the provider took it. A provider's fault is returned, never raised."""
        try:
            async with asyncio.timeout(self._seconds):
                return await send_webhook(self._session, channel, alert)
        except TimeoutError:
            return Failure(f"timed out after {self._seconds:g} seconds", True)
