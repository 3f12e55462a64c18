"""Wait for a server that was just started."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def wait_until_ready(
    name: str, server: "subprocess.Popen[bytes]", is_ready: Callable[[], bool], log: Path, patience: float
) -> None:
    """One that ends, or is not ready in time, is killed, and the end of its log is the error."""
    deadline = time.monotonic() + patience
    while not is_ready():
        if server.poll() is not None or time.monotonic() > deadline:
            server.kill()
            raise SystemExit(f"{name} did not start. Its log ends:\n{log.read_text()[-2000:]}")
        time.sleep(0.1)
