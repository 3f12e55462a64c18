"""Where do the other programs come from? Each has its pins in NAME.txt here, and a venv of its own in .cache."""

from pathlib import Path

from bench.options import ROOT
from tools.environments import install_pinned

HERE = Path(__file__).parent
VENVS = ROOT / ".cache/peers"


def program(peer: str, name: str) -> str:
    return str(VENVS / peer / "bin" / name)


def install(peer: str) -> None:
    install_pinned(VENVS / peer, HERE / f"{peer}.txt")
