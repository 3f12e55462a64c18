"""Which options say where a command does its work: on the stores at hand, or on a server?"""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, ParamSpec, TypeVar

from typer import Option

from sitewarden_cli.options import Data

if TYPE_CHECKING:
    from sitewarden_cli.connection import Connection

P = ParamSpec("P")
T = TypeVar("T")

_SERVER = "Work on this server, and not on the stores. [default: $SITEWARDEN_SERVER, unless --data is given]"
_TOKEN = "Holds the token for the server. [default: $SITEWARDEN_TOKEN, else $SITEWARDEN_TOKEN_FILE]"


@dataclass(frozen=True, slots=True)
class Where:
    server: Annotated[str | None, Option(metavar="URL", help=_SERVER)] = None
    token_file: Annotated[Path | None, Option(metavar="FILE", help=_TOKEN)] = None
    data: Data = None

    def run(self, work: Callable[Concatenate["Connection", P], Awaitable[T]], *more: P.args, **named: P.kwargs) -> T:
        import uvloop

        from sitewarden_cli.connection import connect

        async def connected() -> T:
            async with connect(self.server, self.token_file, self.data) as connection:
                return await work(connection, *more, **named)

        return uvloop.run(connected())


def anywhere(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Typer sees the fields of `Where` as options, and the command gets them together as its first argument."""
    shared = inspect.signature(Where).parameters
    parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values()]

    @wraps(command)
    def gathering(**given: Any) -> int | None:
        return command(Where(**{name: given.pop(name) for name in shared}), **given)

    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering
