"""How can a call to Sitewarden fail?"""

from sitewarden.errors import SitewardenError


class Unreachable(SitewardenError):
    """The API or the broker did not answer. Whether it had acted on the call is unknown."""


class ApiError(SitewardenError):
    """The API refused a call. The message is the `detail` of its problem document."""

    def __init__(self, status: int, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.retry_after = retry_after
