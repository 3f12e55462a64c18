"""Which of a website's snapshots does an export take?"""

from datetime import UTC, date, datetime, time
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from sitewarden.errors import InvalidInput
from sitewarden.wire import Model


class Selection(Model):
    since: datetime | None = Field(None, description="A time or a date; UTC unless it says otherwise.")
    until: datetime | None = Field(None, description="A date means the end of that day.")
    latest: bool = Field(False, description="Only the newest snapshot of each page and asset, as of `until`.")

    @field_validator("since", "until", mode="before")
    @classmethod
    def _time_or_date(cls, text: object, info: ValidationInfo) -> object:
        if not isinstance(text, str):
            return text
        try:
            if len(text) <= len("2026-03-01"):
                return datetime.combine(
                    date.fromisoformat(text), time.max if info.field_name == "until" else time.min, UTC
                )
            moment = datetime.fromisoformat(text.upper())
        except ValueError:
            raise InvalidInput(f"{text[:50]!r} is not like 2026-03-01 or 2026-03-01T09:00:00Z") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise InvalidInput("`since` is later than `until`")
        return self

    def covers(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment <= (self.until or moment)
