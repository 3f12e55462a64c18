"""How much may one page load beside itself?"""

MAX_REQUESTS = 300
MAX_BYTES = 30_000_000
AT_ONCE = 6
# Pictures and fonts stop early, so that they never take the place of the scripts and data that make the page.
DECORATION_SHARE = 2 / 3
# A page's proxy turns this name away, without looking it up or counting it.
UNANSWERED_HOST = "sitewarden.invalid"


class Allowance:
    """It is also the meter of the page's proxy, where a connection counts as a request."""

    def __init__(self) -> None:
        self._requests = 0
        self._bytes = 0
        self.notes: dict[str, str] = {}

    def admits(self, host: str, *, decoration: bool = False) -> bool:
        if host == UNANSWERED_HOST:
            return False
        share, what = (DECORATION_SHARE, "pictures and fonts") if decoration else (1, "resources")
        if self._requests >= MAX_REQUESTS * share:
            return self._refuse(f"{MAX_REQUESTS * share:.0f} requests", what)
        if self._bytes >= MAX_BYTES * share:
            return self._refuse(f"{MAX_BYTES * share:,.0f} bytes", what)
        self._requests += 1
        return True

    def carries(self, size: int) -> bool:
        self._bytes += size
        return self._bytes <= MAX_BYTES or self._refuse(f"{MAX_BYTES:,} bytes", "resources")

    def _refuse(self, limit: str, what: str) -> bool:
        self.notes.setdefault(what, f"it used up its allowance of {limit}, so further {what} were not loaded")
        return False
