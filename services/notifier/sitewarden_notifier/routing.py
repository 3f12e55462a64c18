"""What does a channel get of an event, and when?"""

from datetime import datetime, timedelta

from sitewarden.catalog.deliveries import Recipient
from sitewarden.deliveries import Delivery, DeliveryStatus, Parcel, Silence
from sitewarden.ids import derived_id
from sitewarden.messages import MAX_EVENT_BYTES, MAX_EVENT_CHANGES, ChangeDetected
from sitewarden.severity import Severity

LONGEST_WAIT_FOR_A_RUN = timedelta(hours=1)
URGENT_STEP = timedelta(seconds=10)
LONGEST_URGENT_WAIT = timedelta(minutes=5)


def route(event: ChangeDetected, recipient: Recipient, now: datetime, *, just_told: bool = False) -> Parcel | None:
    """The most severe change decides for all, so that one event is never two alerts.

    `just_told` is whether the channel has had an alert of this run within the longest urgent wait.
    """
    wanted = recipient.preferences
    changes = tuple(change for change in event.changes if wanted.wants(change.type, change.severity))
    if not changes or recipient.customer_id != event.customer_id:
        return None
    worst = max((change.severity for change in changes), key=lambda severity: severity.rank)
    is_urgent = worst.at_least(Severity.HIGH)
    silence = None
    if wanted.quiet_hours and worst is not Severity.CRITICAL:
        silence = Silence(hours=wanted.quiet_hours, timezone=recipient.timezone)
    due = wanted.next_digest(now, recipient.timezone) if wanted.digest and not is_urgent else now
    due = silence.over_at(due) if silence else due
    in_digest = due > now
    if not in_digest and recipient.kind != "webhook":
        due += _wait_for_more(event, is_urgent, just_told)
    delivery = Delivery(
        delivery_id=derived_id("delivery", event.event_id, recipient.channel_id),
        customer_id=event.customer_id,
        website_id=event.website_id,
        channel_id=recipient.channel_id,
        event_id=event.event_id,
        crawl_run_id=event.crawl_run_id,
        digest=in_digest,
        status=DeliveryStatus.HELD if due > now else DeliveryStatus.PENDING,
        created_at=now,
        next_attempt_at=due,
    )
    return Parcel(delivery, event.model_copy(update={"changes": changes}).model_dump_json().encode(), silence)


def _wait_for_more(event: ChangeDetected, is_urgent: bool, just_told: bool) -> timedelta:
    """People get a run's events as one alert. Its first danger goes at once, and more of it ever less often."""
    if is_urgent:
        steps = event.sequence or int(event.final and _may_be_split(event))
        return min(URGENT_STEP * steps, LONGEST_URGENT_WAIT if just_told else URGENT_STEP)
    is_whole_run = event.final and not event.sequence and not _may_be_split(event)
    return timedelta(0) if is_whole_run else LONGEST_WAIT_FOR_A_RUN


def _may_be_split(event: ChangeDetected) -> bool:
    return len(event.changes) >= MAX_EVENT_CHANGES or len(event.model_dump_json().encode()) > MAX_EVENT_BYTES // 2
