"""Is there a Chromium to render with, and where?"""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

# The headless shell draws no window round each page, and so takes a third of the time.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome")
_MACOS = ("Chromium", "Google Chrome")
_PLAYWRIGHT_CACHES = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright")


def find_browser(executable: str | None) -> str | None:
    """The one that was named, or else one that the system has. None leaves the choice to Playwright."""
    names = [executable] if executable else [*_NAMES, *(f"/Applications/{n}.app/Contents/MacOS/{n}" for n in _MACOS)]
    return next(filter(None, map(shutil.which, names)), None)


def why_unavailable(executable: str | None) -> str | None:
    if find_spec("playwright") is None:
        return "rendering needs Playwright: install Sitewarden with its extra, as in `pip install '.[render]'`"
    if find_browser(executable) or (not executable and _playwright_has_one()):
        return None
    if executable:
        return f"SITEWARDEN_BROWSER is {executable!r}, which is not a program that can be run"
    return (
        "rendering needs Chromium: install it (`apt install chromium-headless-shell` or "
        "`playwright install chromium`), or set SITEWARDEN_BROWSER to its path"
    )


def _playwright_has_one() -> bool:
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    # "0" means inside the package; starting it will tell.
    return chosen == "0" or any(
        any(Path(os.path.expanduser(folder)).glob("chromium*"))  # noqa: PTH111  Path's fails without a home.
        for folder in ([chosen] if chosen else _PLAYWRIGHT_CACHES)
    )
