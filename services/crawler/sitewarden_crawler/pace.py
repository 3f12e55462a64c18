"""When may the next request go to this domain?"""

from dataclasses import dataclass

# A server that asks for more than this gets it, but the pages that would have waited fail instead.
LONGEST_WAIT = 120.0
LONGEST_PAUSE = 86_400.0


@dataclass(slots=True)
class Bucket:
    """A token bucket. Times are Unix seconds, since it passes from one crawler to the next."""

    tokens: float
    counted_at: float
    paused_until: float = 0
    rate: float = 1
    burst: int = 1

    def _available(self, now: float) -> float:
        return min(self.burst, self.tokens + max(0, now - self.counted_at) * self.rate)

    def wait(self, now: float) -> float:
        return max(0, (1 - self._available(now)) / self.rate, self.paused_until - now)

    def take(self, now: float) -> None:
        self.tokens, self.counted_at = self._available(now) - 1, now

    def pause(self, seconds: float, now: float) -> None:
        self.paused_until = max(self.paused_until, now + min(seconds, LONGEST_PAUSE))

    def shut_out(self, now: float) -> bool:
        return self.paused_until - now > LONGEST_WAIT
