"""What follows from an attempt, for its delivery and for its channel?"""

from datetime import datetime, timedelta

from sitewarden.alerts import Failure
from sitewarden.backoff import backoff
from sitewarden.deliveries import ROUNDS_UNTIL_DOWN, Claim, DeliveryStatus, Outage, Outcome

LONGEST_RETRY_AFTER = 6 * 3600
LONGEST_REST = 30
MAX_REASON = 2000


def after_attempt(claim: Claim, failure: Failure | None, now: datetime, chance: float) -> Outcome:
    if failure is None:
        return Outcome(claim, DeliveryStatus.DELIVERED, now)
    # A reason that the catalog refused would stop every outcome that is recorded with it.
    error = failure.reason[:MAX_REASON].encode(errors="replace").decode()
    if not failure.transient:
        return Outcome(claim, DeliveryStatus.FAILED, now, error=error)
    asked = min(failure.wait or 0, LONGEST_RETRY_AFTER)
    if now > claim.retry_until:
        return Outcome(claim, DeliveryStatus.FAILED, now, error=error, asked_to_wait=asked)
    again = now + timedelta(seconds=max(backoff(claim.attempts + 1, chance), asked))
    return Outcome(claim, DeliveryStatus.PENDING, now, error=error, next_attempt_at=again, asked_to_wait=asked)


def outage_after(outage: Outage | None, outcome: Outcome, chance: float) -> Outage | None:
    """An attempt that began before the last failure says nothing new, unless it was asked to wait."""
    is_news = outage is None or outcome.claim.taken_at >= outage.failed_at
    if outcome.status is DeliveryStatus.DELIVERED:
        return None if is_news else outage
    is_final = outcome.status is DeliveryStatus.FAILED and outcome.at <= outcome.claim.retry_until
    if outcome.error is None or is_final or not (is_news or outcome.asked_to_wait):
        return outage
    rounds = (outage.rounds if outage else 0) + is_news
    rest = backoff(rounds - ROUNDS_UNTIL_DOWN + 1, chance, LONGEST_REST) if rounds >= ROUNDS_UNTIL_DOWN else 0
    until = outcome.at + timedelta(seconds=max(rest, outcome.asked_to_wait))
    until = max(until, outage.rests_until) if outage else until
    return Outage(outcome.claim.channel_id, rounds, outcome.at, until, outcome.error)
