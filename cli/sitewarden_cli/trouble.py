"""How does a command end when something is wrong?"""

import json
import re
import sqlite3
import sys
import traceback

from sitewarden.errors import SitewardenError

TROUBLE = 2

# They are often the rest of a header or a step, and secret.
_STRAY = re.compile(r"Got unexpected extra argument.*", re.DOTALL)
_NO_QUOTES = "there are too many arguments; put quotes round a value with spaces"


def fail(error: BaseException, as_json: bool) -> int:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    message = _message(error)
    if as_json:
        print(json.dumps({"status": "error", "run": None, "changes": [], "error": message}))
    print(f"sitewarden: {message}", file=sys.stderr)
    return TROUBLE


def _message(error: BaseException) -> str:
    if isinstance(error, SitewardenError):
        return str(error)
    if usage := getattr(error, "format_message", None):
        return f"{_STRAY.sub(_NO_QUOTES, usage()).rstrip('.')}; see --help"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    # SQLAlchemy keeps the driver's error as `orig`.
    if isinstance(cause := getattr(error, "orig", error), sqlite3.DatabaseError):
        return f"a database in the data folder cannot be used: {cause}"
    traceback.print_exception(error)
    return f"unexpected {type(error).__name__}: {error}"
