"""Replay a folder of captures through the detector, and say which steps it judged wrongly.

python -m tests.shared.detect.replay tests/pages/*
"""

import json
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple

from sitewarden.detect import Capture, Finding, Rules
from sitewarden.severity import Severity
from tests.shared.detect.watching import NOON, Watcher


class Outcome(NamedTuple):
    step: int
    verdict: str
    detail: str


def replay(folder: Path) -> Iterator[Outcome]:
    meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
    options = list(zip(meta.get("options", [])[::2], meta.get("options", [])[1::2], strict=True))
    watcher = Watcher(Rules(*(tuple(value for flag, value in options if flag == f) for f in ("--ignore", "--only"))))
    for number, step in enumerate(meta["steps"]):
        date = parsedate_to_datetime(step["date"]) if step.get("date") else NOON
        headers = (("content-type", step.get("content_type") or meta["content_type"]),)
        replies = [Capture(meta["url"], (folder / name).read_bytes(), headers, date) for name in step["files"][:2]]
        found = watcher.check(*replies)
        detail = "; ".join(f"{f.type} {f.old!r:.150} -> {f.new!r:.150}" for f in found[:4]) or "nothing"
        if watcher.verdict.trouble:
            yield Outcome(number, "error", watcher.verdict.trouble)
        elif step["expect"] == "same":
            yield Outcome(number, "false alert" if found else "quiet", detail)
        elif step["expect"] == "changed":
            is_caught = any(_is_wanted(finding, step) for finding in found)
            yield Outcome(number, "caught" if is_caught else "miss", f"wanted {step.get('needle')!r}, got {detail}")


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _is_wanted(finding: Finding, step: dict) -> bool:
    holds_needle = _plain(step.get("needle") or "") in _plain(f"{finding.old or ''} {finding.new or ''}")
    return holds_needle and finding.severity.at_least(Severity(step.get("min_severity") or "low"))


if __name__ == "__main__":
    count: Counter[str] = Counter()
    for path in (Path(name) for name in sys.argv[1:] if Path(name, "meta.json").is_file()):
        for outcome in replay(path):
            count[outcome.verdict] += 1
            if outcome.verdict not in ("quiet", "caught"):
                print(f"{path.name} step {outcome.step}: {outcome.verdict}: {outcome.detail}")
    print(
        f"false alerts {count['false alert']}/{count['false alert'] + count['quiet']}, "
        f"missed changes {count['miss']}/{count['miss'] + count['caught']}, errors {count['error']}"
    )
