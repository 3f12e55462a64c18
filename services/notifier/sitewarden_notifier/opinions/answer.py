"""What do we take from the model's reply, and what may it do to a change?"""

import re

from pydantic import Field, ValidationError, field_validator

from sitewarden.messages import Change, Opinion
from sitewarden.severity import Severity
from sitewarden.wire import Model, explain
from sitewarden.wording import cut, one_line

MAX_REASON = 300
# A page can talk a model into anything, so `critical`, which breaks quiet hours, is left to the rules.
CEILING = Severity.HIGH


class BadReply(Exception):
    """The endpoint works, but has no usable answer to this question."""


class _Said(Model):
    content: str


class _Choice(Model):
    message: _Said


class _Completion(Model):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None


class _Answer(Model):
    type: str
    severity: Severity
    reason: str

    @field_validator("severity", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value


def read_opinion(body: bytes, model: str) -> Opinion:
    try:
        completion = _Completion.model_validate_json(body)
        # Without a schema to hold them to it, models think aloud first and wrap the object in prose or a fence.
        said = completion.choices[0].message.content.rpartition("</think>")[2]
        answer = _Answer.model_validate_json(said[said.find("{") : said.rfind("}") + 1])
    except ValidationError as error:
        raise BadReply(explain(error)) from None
    if not (reason := cut(one_line(answer.reason), MAX_REASON)):
        raise BadReply("it gives no reason")
    kind = re.sub("[^a-z0-9]+", "_", answer.type.lower())[:40].strip("_") or "other"
    name = cut(one_line(model or completion.model or "unknown"), 100)
    return Opinion(type=kind, severity=answer.severity, reason=reason, model=name)


def with_opinion(change: Change, opinion: Opinion) -> Change:
    proposed = CEILING if opinion.severity.at_least(CEILING) else opinion.severity
    severity = change.severity if change.severity.at_least(proposed) else proposed
    return change.model_copy(update={"opinion": opinion, "severity": severity})
