"""Where do the tests get Chromium? From the system, or else from Debian's packages, unpacked without root."""

import getpass
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from sitewarden_crawler.render import why_unavailable

FOLDER = Path(__file__).resolve().parent.parent / ".stack/browser"
_LAUNCHER = FOLDER / "chromium"
_PACKAGES = ("chromium-headless-shell", "fonts-dejavu-core")

# The folder is found at each start, so it may be moved.
_LAUNCH = """#!/bin/sh
here=$(dirname "$0")
export LD_LIBRARY_PATH={libraries} FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/usr/lib/chromium/chromium-headless-shell" "$@"
"""
_FONTS = """<fontconfig>
<dir prefix="relative">usr/share/fonts</dir><dir>/usr/share/fonts</dir><cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""


def executable() -> str | None:
    """The value for SITEWARDEN_BROWSER. None if the crawler finds a browser by itself."""
    return str(_LAUNCHER) if why_unavailable(None) else None


def install() -> None:
    if why_unavailable(executable()) is None:
        return
    if not shutil.which("apt-get"):
        raise SystemExit(f"The tests cannot get a browser without apt-get; {why_unavailable(None)}")
    print("Unpacking Chromium, and the libraries that this system lacks, from Debian's packages (300 MB)", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as work:
        for package in _download(Path(work)):
            subprocess.run(["dpkg-deb", "--extract", package, FOLDER], check=True)
    folders = sorted({library.parent.relative_to(FOLDER) for library in FOLDER.rglob("lib*.so*")})
    (FOLDER / "fonts.conf").write_text(_FONTS)
    _LAUNCHER.write_text(_LAUNCH.format(libraries=":".join(f'"$here"/{shlex.quote(str(f))}' for f in folders)))
    _LAUNCHER.chmod(0o755)


def _download(work: Path) -> list[Path]:
    """With package lists of our own, which leaves the system's untouched."""
    for folder in ("lists/partial", "cache/archives/partial"):
        (work / folder).mkdir(parents=True)
    options = {
        "Dir::State::Lists": work / "lists",
        "Dir::Cache": work / "cache",
        "APT::Sandbox::User": getpass.getuser(),
        "Debug::NoLocking": "true",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    # An unrelated source may be down; the download says so if ours is.
    subprocess.run([*apt, "update"], check=False)
    if subprocess.run([*apt, "install", "--download-only", "--no-install-recommends", *_PACKAGES]).returncode:
        raise SystemExit(f"Debian's Chromium could not be downloaded; {why_unavailable(None)}")
    return sorted((work / "cache/archives").glob("*.deb"))
