"""A process that calls what it is sent. It ends when its input does, so it never outlives its parent for long."""

import gc
import os
import pickle
import signal
import sys
from struct import Struct

LENGTH = Struct(">Q")


def frame(value: object) -> tuple[bytes, bytes]:
    pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(pickled)), pickled


def serve() -> None:
    # A signal to the whole group is the parent's to act on, and what a plug-in prints must not mix with the answers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.set_threshold(50_000)
    while len(length := calls.read(LENGTH.size)) == LENGTH.size:
        function, arguments = pickle.loads(calls.read(*LENGTH.unpack(length)))
        try:
            answer = frame((True, function(*arguments)))
        except Exception as error:
            answer = frame((False, error))
        answers.write(b"".join(answer))
        answers.flush()


if __name__ == "__main__":
    try:
        serve()
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        os._exit(0)  # The parent was killed.
