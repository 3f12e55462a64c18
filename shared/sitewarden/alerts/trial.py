"""What does "send a test" send, and how often may it be asked for?"""

from collections import deque

from sitewarden.alerts.alert import Alert
from sitewarden.clock import utc_now
from sitewarden.ids import random_id
from sitewarden.messages import Change, ChangeDetected
from sitewarden.severity import Severity

TESTS_A_MINUTE = 10
TEST_TYPE = "test"
_WEBSITE = "https://example.com/"


def trial_alert(customer_id: int) -> Alert:
    change = Change(
        id=random_id(),
        detected_at=utc_now(),
        type=TEST_TYPE,
        severity=Severity.LOW,
        region="main",
        urls=(_WEBSITE,),
        url_count=1,
        old="This channel is untested.",
        new="This channel is working.",
        reason="A test from Sitewarden. No page has changed.",
    )
    event = ChangeDetected(
        event_id=random_id(),
        customer_id=customer_id,
        # A number is required, and this one is no website's.
        website_id=2**53 - 1,
        website_url=_WEBSITE,
        crawl_run_id=TEST_TYPE,
        final=True,
        changes=(change,),
    )
    return Alert(event.event_id, (event,))


class Allowance:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, int]] = deque()

    def take(self, customer_id: int, now: float) -> float:
        """Counts a test and returns 0, or returns the seconds until the customer may send one."""
        while self._recent and self._recent[0][0] <= now - 60:
            self._recent.popleft()
        own = [moment for moment, customer in self._recent if customer == customer_id]
        if len(own) >= TESTS_A_MINUTE:
            return own[0] + 60 - now
        self._recent.append((now, customer_id))
        return 0
