"""Which blocks differ between two documents, and which of those differences are real?"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime

from sitewarden.detect.addresses import is_asset, is_elsewhere
from sitewarden.detect.alignment import Alignment, Edit, align
from sitewarden.detect.claims import Claims
from sitewarden.detect.document import Block, Document
from sitewarden.detect.findings import excerpt, finding, insisted, muted_by
from sitewarden.detect.grading import FACT_KEY, FACT_KINDS, Change, grade
from sitewarden.detect.model import Finding
from sitewarden.detect.noise import Judgement, judge
from sitewarden.detect.noise.assets import is_same_target
from sitewarden.detect.noise.pair import Pair, Setting
from sitewarden.detect.security.alarm import Alarm
from sitewarden.detect.surroundings import Surroundings
from sitewarden.detect.tampering import Before, tampering
from sitewarden.detect.words import split_words, word_diff
from sitewarden.severity import Severity

MAX_DIFFERENCES = 1000
"""Past this many real differences the rest are only counted, and searched for tampering."""
MAX_NOTES = 50

_DOWNLOAD = re.compile(r"\.(?:pdf|zip|exe|msi|dmg|pkg|apk|deb|rpm|t?gz|xz|iso|docx?|xlsx?|csv)(?:\?|$)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Difference:
    finding: Finding
    change: Change
    edit: Edit


@dataclass(slots=True)
class Comparison:
    old: list[Block]
    new: list[Block]
    claims: Claims
    differences: list[Difference] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    noise: dict[str, Finding] = field(default_factory=dict)
    """By signature, since a column of ages gives the same note many times."""
    excused: list[Change] = field(default_factory=list)
    muted: list[Difference] = field(default_factory=list)
    """Those of the excused that only a `mute` rule kept from being real."""
    unjudged: list[Change] = field(default_factory=list)


def content_of(document: Document) -> list[Block]:
    """The blocks, and as further blocks the facts that are content rather than security."""
    return [
        *document.blocks,
        *(
            Block(
                f"{fact.key}: {fact.value}" if fact.key else fact.value,
                "metadata" if fact.kind == "metadata" else fact.region,
                f"{FACT_KEY}{fact.kind} {fact.key}",
            )
            for fact in document.facts
            if fact.kind in FACT_KINDS
        ),
    ]


def compare_content(
    old: Document, new: Document, url: str, dates: tuple[datetime | None, datetime | None]
) -> Comparison:
    result = Comparison(content_of(old), content_of(new), Claims(old, new))
    if old is not new:
        is_dated = all(date and 1971 <= date.year < 9000 for date in dates)
        times = (dates[0].timestamp(), dates[1].timestamp()) if is_dated and dates[0] and dates[1] else None
        _Comparer(result, Setting(old, new, times), Before(old, url)).run()
    return result


class _Comparer:
    def __init__(self, result: Comparison, setting: Setting, before: Before) -> None:
        self.result, self.setting, self.before = result, setting, before
        self._old, self._new = Surroundings(result.old), Surroundings(result.new)
        self._turned = result.claims.turned_over()

    def run(self) -> None:
        old, new = self.result.old, self.result.new
        alignment = align(old, new, lone=self._turned)
        changes = [
            Change(None if edit.old is None else old[edit.old], None if edit.new is None else new[edit.new])
            for edit in alignment.edits
        ]
        self.result.claims.note_arrivals(changes)
        for change, edit in zip(changes, alignment.edits, strict=True):
            self._judge(change, edit)
        for gone, come in alignment.rewrapped:
            change = Change(_joined(old[gone.start : gone.stop]), _joined(new[come.start : come.stop]))
            self._judge(change, Edit(gone.start, come.start, come.start))
        self._note_shuffle(alignment)

    def _judge(self, change: Change, edit: Edit) -> None:
        old, new = change
        pair = self._pair(change, edit)
        if found := tampering(pair, self.before):
            texts = (
                _with_links(change) if old is None or new is None or old.links != new.links else (old.text, new.text)
            )
            kind, severity, reason = found
            raised = finding(kind, severity, change.block.region, *texts, reason)
            once = f"hidden {change.block.links}" if kind == "hidden_link_added" else ""
            self.result.alarms += [Alarm(raised, once)][: MAX_DIFFERENCES - len(self.result.alarms)]
        elif len(self.result.differences) >= MAX_DIFFERENCES:
            self.result.unjudged.append(change)
        else:
            self._weigh(change, edit, pair)

    def _weigh(self, change: Change, edit: Edit, pair: Pair) -> None:
        """A `mute` rule is asked last, so that it can never make an alert of what was noise without it."""
        claims, judgement = self.result.claims, _judged(change, pair)
        real = self._real(change, edit, pair, judgement)
        if claims.matters and (rule := claims.insisting(change, moved=edit.moved)):
            is_only_moved = edit.moved and pair.old == pair.new
            real = real or (self._moved(edit, change.block) if is_only_moved else edit_finding(change))
            self.result.differences.append(Difference(insisted(real, rule), change, edit))
        elif real and (rule := self._turned.get(id(change.block)) or self._muting(change, edit, pair)):
            self.result.muted.append(Difference(real, change, edit))
            self.result.excused.append(change)
            self._note(replace(real, severity=Severity.INFO, reason=muted_by(rule)))
        elif real:
            self.result.differences.append(Difference(real, change, edit))
        else:
            self.result.excused.append(change)
            if len(self.result.noise) < MAX_NOTES:
                self._note(_noise_note(change, pair, judgement))

    def _muting(self, change: Change, edit: Edit, pair: Pair) -> str | None:
        claims = self.result.claims
        rule, rest = (claims.mute and claims.without_muted(change)) or (None, None)
        if rest:
            pair = replace(pair, old=rest.old.text if rest.old else "", new=rest.new.text if rest.new else "")
            return None if self._real(rest, edit, pair, _judged(rest, pair)) else rule
        return rule

    def _note(self, note: Finding) -> None:
        if len(self.result.noise) < MAX_NOTES:
            self.result.noise.setdefault(note.signature, note)

    def _real(self, change: Change, edit: Edit, pair: Pair, judgement: Judgement) -> Finding | None:
        old, new = change
        if not judgement.is_noise:
            return edit_finding(change, _identity(change, judgement))
        if old and new and not judgement.covers_links:
            if old.hidden != new.hidden and not pair.is_marked("carousel"):
                return edit_finding(change)
            if relinked := self._relinked(old, new):
                return relinked
            if edit.moved and not pair.is_marked("carousel") and not new.hidden:
                return self._moved(edit, new)
        return None

    def _relinked(self, old: Block, new: Block) -> Finding | None:
        if old.links == new.links:
            return None
        gone, come = Counter(old.links) - Counter(new.links), Counter(new.links) - Counter(old.links)
        if not gone and not come:
            is_swap = len(old.links) == len(new.links) and old.text == new.text
            gone, come = (Counter(old.links), Counter(new.links)) if is_swap else (gone, come)
        if len(gone) == len(come) and all(is_same_target(a, b, self.setting) for a, b in zip(gone, come, strict=True)):
            return None
        severity, reason = Severity.LOW, "A link points somewhere else."
        if not gone or not come:
            if old.text != new.text and not any(is_elsewhere(link, self.before.url) for link in (*gone, *come)):
                return None  # The link went with the age or the counter that was excused.
            reason = "Text became a link." if come else "Text is no longer a link."
        elif any(is_elsewhere(b, a) for a, b in zip(gone, come, strict=False) if a.startswith(("http://", "https://"))):
            severity, reason = Severity.MEDIUM, "A link now points to another site."
        elif any(_DOWNLOAD.search(link) and not is_asset(link) for link in come):
            severity, reason = Severity.MEDIUM, "A link offers another file for download."
        texts = (
            f"{block.text} ({', '.join(links)})" if links else block.text for block, links in ((old, gone), (new, come))
        )
        return finding("link_changed", severity, new.region, next(texts), next(texts), reason, (list(gone), list(come)))

    def _moved(self, edit: Edit, block: Block) -> Finding:
        places = ((self.result.old, edit.old or 0), (self.result.new, edit.new or 0))
        old, new = (f"after “{excerpt(blocks[at - 1].text, 60)}”" if at else "at the top" for blocks, at in places)
        if old == new:
            old, new = (f"block {at + 1}" for _, at in places)
        texts = f"{block.text} ({old})", f"{block.text} ({new})"
        return finding("text_moved", Severity.LOW, block.region, *texts, "Text moved to another place.", block.text)

    def _note_shuffle(self, alignment: Alignment) -> None:
        if places := alignment.shuffled[:20]:
            blocks = self.result.new
            old, new = ("\n".join(blocks[at].text for at in order) for order in (places, sorted(places)))
            region, reason = blocks[places[0]].region, "The items of a list come in another order."
            note = finding("text_moved", Severity.INFO, region, old, new, reason, (reason, region))
            claims = self.result.claims
            for at in alignment.shuffled if claims.matters else ():
                if rule := next(
                    (claim.rule for claim in claims.of(claims.matters, blocks[at]) if claim.is_whole), None
                ):
                    change = Change(blocks[at], blocks[at])
                    self.result.differences.append(Difference(insisted(note, rule), change, Edit(at, at, at)))
                    return
            self.result.noise[note.signature] = note

    def _pair(self, change: Change, edit: Edit) -> Pair:
        old, new = change
        label = self._old.label(edit.old or 0) if edit.new is None else self._new.label(edit.new)
        columns = self._new.columns(new) if new else ()
        return Pair(old.text if old else "", new.text if new else "", old, new, self.setting, label, columns)


def _judged(change: Change, pair: Pair) -> Judgement:
    judgement = judge(pair)
    if not judgement.is_noise and _has_shuffled_links(change):
        return Judgement(True, "The same links come in another order.", "", "", covers_links=True)
    return judgement


def _noise_note(change: Change, pair: Pair, judgement: Judgement) -> Finding:
    reason = judgement.reason if pair.old != pair.new or judgement.covers_links else _unchanged_text(change)
    texts = (pair.old or None, pair.new or None) if pair.old != pair.new else _with_links(change)
    return finding(f"text_{change.verb}", Severity.INFO, change.block.region, *texts, reason, (reason, judgement.new))


def _joined(blocks: list[Block]) -> Block:
    return blocks[0]._replace(
        text=" ".join(block.text for block in blocks if block.hidden is blocks[0].hidden).replace(" | ", " "),
        links=tuple(link for block in blocks for link in block.links),
        marked=tuple(mark for block in blocks for mark in block.marked),
        context=blocks[0].context if all(block.context == blocks[0].context for block in blocks) else "",
    )


def _has_shuffled_links(change: Change) -> bool:
    old, new = change
    if not (old and new and len(new.links) >= 3 and old.links != new.links and sorted(old.links) == sorted(new.links)):
        return False
    return sorted(re.sub(r"[\s,]", "", old.text)) == sorted(re.sub(r"[\s,]", "", new.text)) and new.tag != "tr"


def _unchanged_text(change: Change) -> str:
    if change.old and change.new and change.old.links != change.new.links:
        return "A link differs only by a build's hash or by the time."
    return "A carousel or hidden text is arranged otherwise."


def _with_links(change: Change) -> tuple[str | None, str | None]:
    old, new = (
        block and (f"{block.text} ({', '.join(block.links)})" if block.links else block.text) for block in change
    )
    return old or None, new or None


def edit_finding(change: Change, identity: object = None) -> Finding:
    old, new = change
    kind, severity, reason = grade(change)
    texts = old.text if old else None, new.text if new else None
    if old and new and old.hidden != new.hidden:
        texts = (f"[hidden] {old.text}", new.text) if old.hidden else (old.text, f"[hidden] {new.text}")
    elif old and new and old.text == new.text:
        kind, reason, texts = "link_changed", "A link points somewhere else.", _with_links(change)
    elif old and new and _links_elsewhere(old, new):
        texts = _with_links(change)
    return finding(kind, severity, change.block.region, *texts, reason, identity)


def _links_elsewhere(old: Block, new: Block) -> bool:
    """An edit of the words must not cover a link that now leaves for another host."""
    hosts = [{link.split("/")[2] for link in block.links if link.count("/") > 2} for block in (old, new)]
    return bool(hosts[1] - hosts[0])


def _identity(change: Change, judgement: Judgement) -> object:
    """What is the same about an edit on each page that shares the block, whatever else the block says there."""
    if change.verb != "changed":
        return None
    if change.block.region in ("main", "form"):
        return judgement.old, judgement.new
    pieces = word_diff(judgement.old, judgement.new)
    return [
        (kind, text)
        if kind != "same"
        else (at and split_words(text)[:2], at + 1 < len(pieces) and split_words(text)[-2:])
        for at, (kind, text) in enumerate(pieces)
    ]
