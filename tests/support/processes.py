"""The product as its users start it: in processes of its own."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.waiting import PATIENCE

SITEWARDEN = str(Path(sys.executable).with_name("sitewarden"))


def sitewarden(*arguments, settings=None, program=SITEWARDEN, **options):
    command, environment = [program, *map(str, arguments)], os.environ | (settings or {})
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200, **options)


@contextmanager
def started(*arguments, settings=None):
    """A command under way, which is killed if it outlasts the block."""
    command, environment = [SITEWARDEN, *map(str, arguments)], os.environ | (settings or {})
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def on_a_terminal(*arguments):
    """The exit status, and all that was written to the screen."""
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "LANG": "C.UTF-8", "SITEWARDEN_DATA": os.environ["SITEWARDEN_DATA"]}
    process = subprocess.Popen([SITEWARDEN, *map(str, arguments)], stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    return process.wait(), screen.decode()


def report_of(*arguments, **options):
    """The exit status and the one JSON object of a `check`, `crawl` or `diff`."""
    done = sitewarden(*arguments, "--json", **options)
    return done.returncode, json.loads(done.stdout)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "never came true"
        time.sleep(0.05)
    return value


class Process:
    """`serve` or a service, on a port of its own choosing."""

    def __init__(self, log, *arguments, settings=None, program=SITEWARDEN):
        self.log = log
        self.token = (settings or {}).get("SITEWARDEN_ADMIN_TOKEN")
        with log.open("w") as errors, log.with_suffix(".out").open("w") as output:
            command, environment = [program, *arguments, "--port", "0"], os.environ | (settings or {})
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=errors, cwd=log.parent)

    @property
    def events(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    @property
    def url(self):
        def listening():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r'"url": "([^"]+)"[^\n]*"listening"', self.log.read_text())

        return wait_for(listening)[1]

    def request(self, path, method="GET", body=None):
        data, headers = json.dumps(body).encode() if body else None, {"Authorization": f"Bearer {self.token}"}
        try:
            with urllib.request.urlopen(urllib.request.Request(self.url + path, data, headers, method=method)) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def api(self, method, path, body=None):
        status, text = self.request(f"/api/v1{path}", method, body)
        assert status < 300, text
        return json.loads(text or "null")

    def wait_until_ready(self):
        wait_for(lambda: self.request("/readyz")[0] == 200)
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)
