"""Install a program whose libraries must stay apart from ours."""

import shutil
import subprocess
import sys
from pathlib import Path


def install_pinned(venv: Path, pins: Path) -> None:
    stamp, wanted = venv / "installed", f"{venv}\n{sys.version}\n{pins.read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {pins.stem} into {venv}", flush=True)
    shutil.rmtree(venv, ignore_errors=True)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*uv, "pip", "sync", "--python", venv, "--compile-bytecode", pins], check=True)
    stamp.write_text(wanted)
