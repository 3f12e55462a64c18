"""How is an error told? As an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

from aiohttp import web

from sitewarden.wire import Model

PROBLEM_TYPE = "application/problem+json"


class FieldError(Model):
    field: str
    detail: str


class ProblemDocument(Model):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: tuple[FieldError, ...] = ()


class Problem(Exception):
    def __init__(
        self, status: int, detail: str, fields: Sequence[tuple[str, str]] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        errors = tuple(FieldError(field=name, detail=cause) for name, cause in fields)
        self.document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
        self.headers = headers

    def response(self) -> web.Response:
        body = self.document.model_dump_json().encode()
        return web.Response(body=body, status=self.document.status, content_type=PROBLEM_TYPE, headers=self.headers)


def not_found(what: str) -> Problem:
    """Also for what belongs to another customer, whose existence is not ours to tell."""
    return Problem(404, f"there is no such {what}")
