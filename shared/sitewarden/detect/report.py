"""How are a page's real differences told: each once, neighbours together, and a replaced page as one?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sitewarden.detect.comparison import Comparison, Difference
from sitewarden.detect.document import Block, Document
from sitewarden.detect.findings import finding
from sitewarden.detect.grading import FACT_KEY
from sitewarden.detect.model import MAX_FINDING_TEXT, Finding
from sitewarden.detect.noise.lexicon import TOKEN
from sitewarden.detect.words import word_diff
from sitewarden.severity import Severity

MIN_REPLACED_WORDS = 6
MAX_SURVIVING_SHARE = 0.25


def unmute_if_replaced(old: Document, new: Document, comparison: Comparison) -> None:
    """A defacement may lie wholly within what is muted. Such edits are then judged as if there were no rule."""
    if comparison.muted and is_replaced(old, new):
        muted = {id(each.change) for each in comparison.muted}
        comparison.differences += comparison.muted
        comparison.excused = [change for change in comparison.excused if id(change) not in muted]


def report(old: Document, new: Document, comparison: Comparison, real: Sequence[Difference]) -> list[Finding]:
    covered = {id(each.change) for each in comparison.muted}
    is_most = bool(real) and len(real) * 2 >= len(comparison.differences)
    real = [each for each in real if id(each.change) not in covered]
    if stopped := [rule for rule in new.unmatched if rule not in old.unmatched]:
        reason = f"The only rule {stopped[0]!r} no longer matches anything, so that part is not being watched."
        lost = finding("rule_unmatched", Severity.MEDIUM, "main", text_of(old.blocks) or stopped[0], None, reason)
        return [lost, *_merged([each for each in real if each.change.new])]
    if is_most and is_replaced(old, new):
        reason = "Most of the page was replaced, as in a defacement."
        return [finding("page_replaced", Severity.CRITICAL, "main", text_of(old.blocks), text_of(new.blocks), reason)]
    findings = list(_merged([each for each in real if not _is_fact(each)]))
    muted = [each.finding for each in comparison.muted]
    findings += _without_echoes([each for each in real if _is_fact(each)], [*findings, *muted])
    if rest := comparison.unjudged:
        old_text, new_text = (text_of([block for change in rest if (block := change[side])]) for side in (0, 1))
        findings.append(
            finding("text_changed", Severity.LOW, "main", old_text, new_text, f"{len(rest)} more blocks differ.")
        )
    return findings


def text_of(blocks: Sequence[Block]) -> str | None:
    return "\n".join(block.text for block in blocks[:MAX_FINDING_TEXT])[: MAX_FINDING_TEXT + 1] or None


def _words(blocks: Sequence[Block]) -> Counter[str]:
    text = " ".join(block.text for block in blocks if not block.hidden and block.tag != "img").lower()
    return Counter(word for word in TOKEN.findall(text) if word.isalpha())


def surviving_share(old: Sequence[Block], new: Sequence[Block]) -> float:
    """How much of the old wording is still there. Figures do not count, so new prices replace no table."""
    kept = {block.text for block in new}
    if 2 * sum(len(b.text) for b in old if b.text in kept) > sum(len(block.text) for block in old):
        return 1
    before = _words(old)
    common = before & _words(new)
    total = sum(len(word) * count for word, count in before.items())
    return sum(len(word) * count for word, count in common.items()) / total if total else 1


def is_replaced(old: Document, new: Document) -> bool:
    if new.selected or ("html" not in (old.kind, new.kind) and old.kind == new.kind):
        return False
    if (share := surviving_share(old.blocks, new.blocks)) > 2 * MAX_SURVIVING_SHARE:
        return False
    if len(old.blocks) < 2 or _words(old.blocks[:50]).total() < MIN_REPLACED_WORDS:
        return False
    # A defacement may leave the site's frame standing.
    main = [[block for block in document.blocks if block.region == "main"] for document in (old, new)]
    headings = [{block.text for block in blocks if block.tag == "h1"} for blocks in main]
    keeps_heading = bool(headings[0] & headings[1])
    if keeps_heading:
        return share < MAX_SURVIVING_SHARE and 4 * len(main[1]) < len(main[0])
    return share < MAX_SURVIVING_SHARE or (bool(headings[0]) and surviving_share(*main) < MAX_SURVIVING_SHARE / 2)


def _is_fact(difference: Difference) -> bool:
    return difference.change.block.key.startswith(FACT_KEY)


def _merged(differences: Sequence[Difference]) -> Iterator[Finding]:
    """Neighbouring blocks that came, went or moved together are one finding."""

    def run_of(item: tuple[int, Difference]) -> object:
        at, (found, edit) = item[0], (item[1].finding, item[1].edit)
        if item[1].change.block.key or (edit.old is not None and edit.new is not None and not edit.moved):
            return at
        return found.type, found.region, *(None if place is None else place - at for place in (edit.old, edit.new))

    in_order = sorted(differences, key=lambda each: (each.finding.type, each.edit.near))
    runs = [[each for _, each in run] for _, run in groupby(enumerate(in_order), run_of)]
    for run in sorted(runs, key=lambda run: run[0].edit.near):
        yield from _as_one(run)


def _as_one(run: list[Difference]) -> Iterator[Finding]:
    first = run[0].finding
    if len(run) == 1:
        yield first
    elif sum(len(each.change.block.text) + 1 for each in run) > MAX_FINDING_TEXT - len(first.old or first.new or ""):
        yield from _as_one(run[: len(run) // 2])
        yield from _as_one(run[len(run) // 2 :])
    else:
        rest = [each.change.block.text for each in run[1:]]
        old, new = (text and "\n".join([text, *rest]) for text in (first.old, first.new))
        reason = (
            f"{first.reason} So did the {len(rest)} blocks after it."
            if old and new
            else f"{first.reason[:-1]}, with {len(rest)} more after it."
        )
        merged = finding(first.type, first.severity, first.region, old, new, reason, rest if first.identity else None)
        yield replace(merged, matters=any(each.finding.matters for each in run))


def _without_echoes(facts: list[Difference], told: list[Finding]) -> Iterator[Finding]:
    """A description is often made from the text, and product data comes and goes with the product."""
    texts = "\n".join(text for each in told for text in (each.old, each.new) if text) if facts else ""
    for each in facts:
        found = each.finding
        if found.type == "metadata_changed" and found.old and found.new:
            edited = [text.strip(" .…") for kind, text in word_diff(found.old, found.new) if kind != "same"]
            is_echo = bool(texts) and all(text in texts for text in edited)
        else:
            is_echo = bool(texts) and each.change.verb != "changed" and found.type.startswith(("price", "availab"))
        is_echo = is_echo and not found.matters
        yield replace(found, severity=Severity.INFO, reason="It repeats an edit of the text.") if is_echo else found
