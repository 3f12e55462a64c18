"""What work is spared at start-up, which is most of the time that a small check takes?"""

import gc
import sys
from importlib import import_module


def collect_seldom() -> None:
    """Importing makes many objects and no garbage, and at the usual threshold a fifth of start-up goes to looking."""
    gc.set_threshold(50_000)


def import_logging_alone() -> None:
    """structlog imports rich and Pygments if it can, for a style of traceback that our logs do not use."""
    if "rich" in sys.modules:
        return
    sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        import_module("structlog")
    finally:
        del sys.modules["rich"]
