"""Where do the other programs come from? Each has its pins in NAME.txt here, and a venv of its own in .cache."""

import shutil
import subprocess
import sys
from pathlib import Path

from bench.options import ROOT

HERE = Path(__file__).parent
VENVS = ROOT / ".cache/peers"


def program(peer: str, name: str) -> str:
    return str(VENVS / peer / "bin" / name)


def install(peer: str) -> None:
    venv, pins = VENVS / peer, HERE / f"{peer}.txt"
    stamp, wanted = venv / "installed", f"{venv}\n{sys.version}\n{pins.read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {peer} into {venv.relative_to(ROOT)}", flush=True)
    shutil.rmtree(venv, ignore_errors=True)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*uv, "pip", "sync", "--python", venv, "--compile-bytecode", pins], check=True)
    stamp.write_text(wanted)
