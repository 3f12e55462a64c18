"""How long may an event wait for the model, given that others queue behind it?"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

# Fewer than the notifier handles at once, so that these alone never stop its queue.
UNHURRIED = 4
LULL_SECONDS = 1
REST_SECONDS = 60


class Patience:
    """A few events at a time get the whole timeout each. All others in the same rush share one."""

    def __init__(self, timeout: float, clock: Callable[[], float]) -> None:
        self._timeout = timeout
        self._clock = clock
        self._waiting = 0
        self._unhurried = 0
        self._rush_began = self._last_left = self._rest_until = -inf

    @property
    def resting(self) -> bool:
        return self._clock() < self._rest_until

    def rest(self) -> None:
        self._rest_until = self._clock() + REST_SECONDS

    @contextmanager
    def turn(self) -> Iterator[float]:
        """Gives the seconds that this event has, which may be none."""
        now = self._clock()
        if not self._waiting and now > self._last_left + LULL_SECONDS:
            self._rush_began = now
        unhurried = self._unhurried < UNHURRIED
        self._waiting += 1
        self._unhurried += unhurried
        try:
            yield self._timeout if unhurried else max(0, self._rush_began + self._timeout - now)
        finally:
            self._waiting -= 1
            self._unhurried -= unhurried
            self._last_left = self._clock()
