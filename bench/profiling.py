"""Where does a round's time go? py-spy samples the whole process tree."""

import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import peers
from bench.processes import PATIENCE, Program

_SHOWN = 25


@contextmanager
def profiled(program: Program, file: Path | None) -> Iterator[None]:
    """Writes folded stacks, which speedscope and flamegraph.pl read, and prints the costliest functions."""
    if file is None:
        yield
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    how = ["--subprocesses", "--nonblocking", "--function", "--rate", "200", "--format", "raw", "--output", str(file)]
    spy = Program([peers.program("py-spy", "py-spy"), "record", "--pid", str(program.process.pid), *how])
    time.sleep(1)
    yield
    spy.process.send_signal(signal.SIGINT)
    spy.process.wait(PATIENCE)
    if not file.exists():
        raise spy.failure("wrote no profile")
    _summarise(file)


def _summarise(file: Path) -> None:
    own, within = Counter[str](), Counter[str]()
    for line in file.read_text().splitlines():
        stack, _, samples = line.rpartition(" ")
        frames = [frame for frame in stack.split(";") if not frame.startswith("process ")] or ["(no Python frame)"]
        own[frames[-1]] += int(samples)
        within.update(dict.fromkeys(frames, int(samples)))
    print(f"  {file}: {own.total()} samples\n     own  with callees")
    for frame, count in own.most_common(_SHOWN):
        print(f"  {count / own.total():6.1%} {within[frame] / own.total():6.1%}  {frame}")
