"""How is a webhook sent? As a POST of the event, signed as Standard Webhooks specifies."""

import asyncio

import aiohttp
from standardwebhooks import Webhook
from yarl import URL

from sitewarden.backoff import retry_after
from sitewarden.channels import Channel
from sitewarden.clock import utc_now
from sitewarden.runtime.http import diagnose
from sitewarden_notifier.outcome import Failure

TIMEOUT_SECONDS = 15
_WORTH_RETRYING = (408, 409, 425, 429)


async def send_webhook(
    session: aiohttp.ClientSession, channel: Channel, delivery_id: str, payload: bytes
) -> Failure | None:
    now = utc_now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(channel.secret).sign(delivery_id, now, payload.decode()),
    }
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            session.post(URL(channel.url, encoded=True), data=payload, headers=headers, allow_redirects=False) as reply,
        ):
            status = reply.status
    except (aiohttp.ClientError, OSError) as error:
        found = diagnose(error)
        return Failure(found.reason, found.transient)
    if 200 <= status < 300:
        return None
    if 300 <= status < 400:
        return Failure(f"HTTP {status}: redirects are not followed; give the channel the final URL", False)
    transient = status >= 500 or status in _WORTH_RETRYING
    return Failure(f"HTTP {status}", transient, retry_after(reply.headers.get("Retry-After"), utc_now()))
