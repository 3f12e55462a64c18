"""How is a webhook sent? As a POST of the event, signed as Standard Webhooks specifies."""

import aiohttp
from standardwebhooks import Webhook
from yarl import URL

from sitewarden.alerts.alert import Alert
from sitewarden.alerts.failure import Failure, secrets_in
from sitewarden.alerts.replies import read_reply
from sitewarden.channels import Channel
from sitewarden.clock import utc_now
from sitewarden.messages import ChangeDetected
from sitewarden.runtime.http import diagnose

MAX_REPLY_BYTES = 16_384


class _Gathered(ChangeDetected):
    digest: bool
    website_urls: dict[int, str]


def _body(alert: Alert) -> ChangeDetected:
    """Several events go as one that has the names of the newest. Each change says where it belongs."""
    if len(alert.events) == 1 and not alert.digest:
        return alert.events[0]
    changes = tuple(
        change.model_copy(update={"website_id": event.website_id, "crawl_run_id": event.crawl_run_id})
        for event in alert.events
        for change in event.changes
    )
    return _Gathered(
        **dict(alert.events[-1]) | {"event_id": alert.id, "changes": changes},
        digest=alert.digest,
        website_urls={event.website_id: event.website_url for event in alert.events},
    )


async def send_webhook(session: aiohttp.ClientSession, channel: Channel, alert: Alert) -> Failure | None:
    now, payload = utc_now(), _body(alert).model_dump_json()
    headers = {
        "Content-Type": "application/json",
        "Accept-Encoding": "identity",
        "webhook-id": alert.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(channel.secret).sign(alert.id, now, payload),
    }
    url = URL(channel.url, encoded=True)
    try:
        async with session.post(url, data=payload.encode(), headers=headers, allow_redirects=False) as reply:
            if 200 <= reply.status < 300:
                return None
            return (await read_reply(reply, MAX_REPLY_BYTES)).failure([*secrets_in(channel.url), channel.secret])
    except (aiohttp.ClientError, OSError) as error:
        found = diagnose(error)
        return Failure(found.reason, found.transient)
