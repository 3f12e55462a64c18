"""Where are websites imported? A file or pasted text is previewed first, and added when that is confirmed."""

import asyncio
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlencode

from aiohttp import web
from pydantic import TypeAdapter, ValidationError

from sitewarden.configuration.drafts import Reading
from sitewarden.configuration.limits import MAX_UPLOAD_BYTES
from sitewarden.configuration.reading import read_websites
from sitewarden.errors import InvalidInput
from sitewarden.vault import WrongKey
from sitewarden.wire import causes
from sitewarden_api.configuration import export_configuration
from sitewarden_api.configuration.import_rows import REVIEW_TAG
from sitewarden_api.configuration.importing import Imported, ImportOptions, import_reading
from sitewarden_api.dashboard.visit import Page, Visit

SHOWN_ROWS = 200

_URGENCY = {"left_out": 0, "paused": 1, "added": 2, "present": 3}
_STALE = "the preview is damaged or out of date; choose the file again"


@dataclass(frozen=True, slots=True)
class _Preview:
    """It travels in the form, sealed, so any replica can finish the import and the file need not be sent again."""

    customer_id: int
    reading: Reading
    options: ImportOptions


@cache
def _previews() -> TypeAdapter[_Preview]:
    return TypeAdapter(_Preview)


def _seal(visit: Visit, preview: _Preview) -> str:
    return visit.backend.vault.seal({"import": b64encode(zlib.compress(_previews().dump_json(preview))).decode()})


def _unseal(visit: Visit) -> _Preview:
    try:
        packed = visit.backend.vault.unseal(visit.form.get("preview", ""))["import"]
        preview = _previews().validate_json(zlib.decompress(b64decode(packed)))
    except (WrongKey, KeyError, ValueError):
        raise InvalidInput(_STALE) from None
    if preview.customer_id != visit.customer_id:
        raise InvalidInput(_STALE)
    return preview


async def _form(visit: Visit, error: str | None = None, faults: dict[str, str] | None = None) -> web.Response:
    status = 422 if error or faults else 200
    lines = (error or "").splitlines()
    return await visit.show("configuration/import.html", status, error=lines, faults=faults or {}, given=visit.form)


async def _outcome(visit: Visit, imported: Imported, sealed: str | None) -> web.Response:
    ordered = sorted(imported.rows, key=lambda row: (_URGENCY[row.outcome], not row.notes))
    return await visit.show(
        "configuration/outcome.html",
        imported=imported,
        tally=Counter(row.outcome for row in imported.rows),
        rows=ordered[:SHOWN_ROWS],
        further=[row.warning for row in ordered[SHOWN_ROWS:] if row.notes],
        sealed=sealed,
        to_review=f"/websites?{urlencode({'tag': REVIEW_TAG})}",
    )


async def import_page(visit: Visit) -> web.Response:
    return await _form(visit)


async def preview_import(visit: Visit) -> web.Response:
    upload, text = visit.files.get("file"), visit.form.get("pasted", "").strip("\r\n ")
    if bool(upload) == bool(text):
        return await _form(
            visit, "choose a file or paste text, and not both" if text else "choose a file, or paste text"
        )
    try:
        given = {name: visit.form[name] for name in ("frequency", "tag") if visit.form.get(name, "").strip()}
        options = ImportOptions.model_validate(given)
    except ValidationError as error:
        return await _form(visit, faults=dict(causes(error)))
    try:
        reading = await asyncio.to_thread(read_websites, upload.content if upload else visit.form["pasted"].encode())
        imported = await import_reading(visit, reading, options.model_copy(update={"dry_run": True}))
    except InvalidInput as error:
        return await _form(visit, str(error))
    sealed = await asyncio.to_thread(_seal, visit, _Preview(visit.customer_id, reading, options))
    return await _outcome(visit, imported, sealed)


async def import_websites(visit: Visit) -> web.Response:
    try:
        preview = await asyncio.to_thread(_unseal, visit)
        imported = await import_reading(visit, preview.reading, preview.options)
    except InvalidInput as error:
        return await _form(visit, str(error))
    return await _outcome(visit, imported, None)


async def download_configuration(visit: Visit) -> web.Response:
    return (await export_configuration(visit)).response()


PAGES = [
    Page("GET", "/import", import_page),
    Page("POST", "/import", preview_import, max_body_bytes=MAX_UPLOAD_BYTES),
    Page("POST", "/import/confirm", import_websites, max_body_bytes=MAX_UPLOAD_BYTES),
    Page("GET", "/import/sites.yaml", download_configuration),
]
