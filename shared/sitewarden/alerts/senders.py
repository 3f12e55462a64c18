"""Which sender serves a channel, and for how long may it try?"""

import asyncio
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Self

from sitewarden.alerts.alert import Alert
from sitewarden.alerts.failure import Failure
from sitewarden.alerts.outline import outline
from sitewarden.alerts.trial import Allowance
from sitewarden.alerts.webhook import send_webhook
from sitewarden.channels import Channel, ChannelInput
from sitewarden.runtime.dns import CachingResolver
from sitewarden.runtime.guard import Guard
from sitewarden.runtime.http import guarded_session
from sitewarden.settings import Settings

if TYPE_CHECKING:
    from sitewarden.alerts.mail import Mailer

LONGEST_SEND_SECONDS = 15

_LOCKED = "the channel was encrypted with another SITEWARDEN_SECRET_KEY; restore that key, or enter the channel again"


class Senders:
    def __init__(
        self,
        settings: Settings,
        guard: Guard,
        seconds: float = LONGEST_SEND_SECONDS,
        resolver: CachingResolver | None = None,
    ) -> None:
        self._settings = settings
        self._guard = guard
        self._seconds = seconds
        self._resolver = resolver
        self._loaded: set[str] = set()
        self.tests = Allowance()

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        if settings.notify_allow_networks is None:
            return cls(settings, Guard(settings.allow_networks))
        return cls(settings, Guard(settings.notify_allow_networks, "SITEWARDEN_NOTIFY_ALLOW_NETWORKS"))

    async def __aenter__(self) -> Self:
        self._session = guarded_session(self._guard, resolver=self._resolver)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def check(self, channel: ChannelInput) -> None:
        """Raises `InvalidInput` for a URL that Apprise cannot use, or may not. It sends nothing."""
        if channel.url and channel.kind != "webhook":
            await self._load("apprise")
            from sitewarden.alerts.apprise import check_url

            await check_url(self._session, channel.url)

    async def send(self, channel: Channel, alert: Alert) -> Failure | None:
        """None means that the provider took it. A provider's fault is returned, never raised."""
        if channel.locked:
            return Failure(_LOCKED, True)
        try:
            async with asyncio.timeout(self._seconds):
                return await self._send(channel, alert)
        except TimeoutError:
            return Failure(f"timed out after {self._seconds:g} seconds", True)

    async def _send(self, channel: Channel, alert: Alert) -> Failure | None:
        if channel.kind == "webhook":
            return await send_webhook(self._session, channel, alert)
        outlined = outline(alert, self._settings.public_url)
        if channel.kind == "email":
            if self._settings.smtp_url is None:
                return Failure("SITEWARDEN_SMTP_URL is not set, and e-mail needs it", False)
            await self._load("mail")
            return await self._mailer.send(channel.to, alert.id, outlined)
        await self._load("apprise")
        from sitewarden.alerts.apprise import send_through_apprise

        return await send_through_apprise(self._session, channel, outlined)

    async def _load(self, sender: str) -> None:
        """Its libraries take long to import, which must hold up neither the start nor other channels."""
        if sender not in self._loaded:
            await asyncio.to_thread(import_module, f"{__package__}.{sender}")
            self._loaded.add(sender)

    @cached_property
    def _mailer(self) -> "Mailer":
        from sitewarden.alerts.mail import Mailer

        return Mailer(self._settings.require("smtp_url"), self._settings.mail_from)
