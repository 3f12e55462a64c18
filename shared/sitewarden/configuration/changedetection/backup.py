"""Which members of a backup hold settings, and how are they unpacked within bounds?"""

import io
import re
import zipfile
import zlib
from typing import IO

from sitewarden.configuration.limits import MAX_EXPANDED, Allowance
from sitewarden.configuration.text import SAVE_AS_CSV
from sitewarden.errors import InvalidInput

ZIP = b"PK\x03\x04"
MAX_MEMBERS = 200_000
MAX_VALUES = 5_000_000

# A backup that was unpacked and zipped again has one more folder round it.
_SETTINGS = re.compile(
    r"(?:(?!__MACOSX/)[^/]+/)?"
    r"(changedetection\.json|url-watches\.json|[^/]+/(?:watch\.json|tag\.json|restock_diff\.json|headers\.txt))"
)
_OF_SPREADSHEETS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml", "Index/Document.iwa"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


def unpack(content: bytes) -> dict[str, bytes]:
    # Counted first, since opening a zip makes an object for each.
    Allowance(MAX_MEMBERS, "members").spend(content.count(b"PK\x01\x02"))
    return _settings_in(io.BytesIO(content))


def without_history(backup: IO[bytes]) -> bytes:
    """The same backup without its snapshots, which are nearly all of its size."""
    small = io.BytesIO()
    with zipfile.ZipFile(small, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (_settings_in(backup) or {"nothing": b""}).items():
            archive.writestr(name, content)
    return small.getvalue()


def _settings_in(backup: IO[bytes]) -> dict[str, bytes]:
    size, values = Allowance(MAX_EXPANDED, "bytes of settings, once unpacked"), Allowance(MAX_VALUES, "values")
    files = {}
    try:
        with zipfile.ZipFile(backup) as archive:
            if not _OF_SPREADSHEETS.isdisjoint(archive.namelist()):
                raise InvalidInput(f"this is a spreadsheet's own format; {SAVE_AS_CSV}")
            for member in archive.infolist():
                if wanted := _SETTINGS.fullmatch(member.filename):
                    files[wanted[1]] = content = _read(archive, member, size)
                    values.spend(sum(map(content.count, b",[{")))
    except InvalidInput:
        raise
    except _DAMAGE:
        raise InvalidInput("the zip is damaged, cut short or locked with a password; make the backup again") from None
    return files


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: Allowance) -> bytes:
    # Only these two can be unpacked a bounded piece at a time.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput("the zip is not compressed with deflate; import the backup as it was downloaded")
    size.spend(max(member.file_size, member.compress_size))
    with archive.open(member) as file:
        return file.read(member.file_size)
