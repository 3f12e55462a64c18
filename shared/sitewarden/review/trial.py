"""Which rules really do what was asked, when the detector is run with them, and how much of the page do they cover?"""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from sitewarden.detect import Finding, Rules, Unreadable, check_rules
from sitewarden.detect.claim_forms import parse_claim
from sitewarden.detect.comparison import compare_content
from sitewarden.detect.document import Block
from sitewarden.detect.grading import Change
from sitewarden.errors import InvalidInput
from sitewarden.review.candidates import Candidate, candidates
from sitewarden.review.cases import Case, Compared, Pair, compared, find_case, plain_texts

MAX_SECONDS = 5
"""Of processor time, after which no further rule is tried on a page."""
LINK_WEIGHT = 20
"""A link counts as this many characters."""

RuleList = Literal["mute", "matters"]


class Fit(NamedTuple):
    candidate: Candidate
    characters: int
    links: int
    share: float
    """Of the page's text."""
    is_inline: bool
    """It stands for an element within a block."""
    turnover: int = 0
    """Of an `items:` rule, how many differences it puts down to items that came or went."""

    @property
    def size(self) -> int:
        return self.characters + LINK_WEIGHT * self.links


class Outcome(NamedTuple):
    fits: list[Fit]
    """The narrowest first."""
    is_found: bool = True
    """The change can be seen in the stored captures."""
    is_covered: bool = False
    """The page's present rules do it already."""
    is_item: bool = False
    """It is one of a list or a feed."""


def fitting_rules(
    found: Finding, into: RuleList, pairs: Sequence[Pair], rules: Rules, memory: str, among: Sequence[Candidate] = ()
) -> Outcome:
    """`rules` are those of the page. With `among`, only those are tried, as on the further pages of a change."""
    deadline = time.thread_time() + MAX_SECONDS
    case = find_case(found, pairs, Rules(rules.ignore, rules.only), memory)
    if case is None:
        return Outcome([], is_found=False)
    if getattr(rules, into) and _works(case, into, compared(case.captures, rules)):
        return Outcome([], is_covered=True)
    fits: list[Fit] = []
    for candidate in among or candidates(case, found, singly=into == "mute"):
        if time.thread_time() > deadline and fits:
            break
        if fit := _tried(case, found, into, candidate, rules):
            fits.append(fit)
    block = case.changes[0].block
    is_item = bool(block.key) or block.tag in ("li", "tr")
    return Outcome(_ranked(fits, is_item=is_item), is_item=is_item)


def _tried(case: Case, found: Finding, into: RuleList, candidate: Candidate, rules: Rules) -> Fit | None:
    try:
        check_rules(Rules(**{into: (candidate.rule,)}))
        result = compared(case.captures, replace(rules, **{into: (*getattr(rules, into), candidate.rule)}))
    except (InvalidInput, Unreadable):
        return None
    if not _works(case, into, result) or (into == "mute" and not _mutes_the_record(case, found, result)):
        return None
    sides = (_covered(result, blocks, candidate) for blocks in (result.comparison.old, result.comparison.new))
    fit = max(sides, key=lambda fit: fit.size)
    if parse_claim(candidate.rule).kind != "items":
        return fit
    return fit._replace(turnover=count) if (count := _turnover(case, result)) else None


def _turnover(case: Case, result: Compared) -> int:
    """Nothing if the change is left in another pairing, or if one item merely took another's place."""
    plain, ruled = case.compared.comparison, result.comparison
    wanted = {side for change in case.changes for side in enumerate(_name(change)) if side[1]}
    if any(side in wanted for each in ruled.differences for side in enumerate(_name(each.change))):
        return 0
    muted = {side for each in ruled.muted for side in enumerate(_name(each.change)) if side[1]}
    explained = [each.edit for each in plain.differences if not muted.isdisjoint(enumerate(_name(each.change)))]
    return len(explained) if any(edit.old != edit.new for edit in explained) else 0


def _name(change: Change) -> tuple[object, ...]:
    return tuple(block and (block.text, block.key, block.links) for block in change)


def _works(case: Case, into: RuleList, result: Compared) -> bool:
    wanted = set(map(_name, case.changes))
    real = [each for each in result.comparison.differences if _name(each.change) in wanted]
    return not real if into == "mute" else any(each.finding.matters for each in real)


def _mutes_the_record(case: Case, found: Finding, result: Compared) -> bool:
    """The check compared with a later page than the snapshot before, and more may have differed from that."""
    texts, (old, new) = plain_texts(found), case.changes[0]
    if not (old and new) or found.new != new.text:
        return True
    now = next((block for block in result.comparison.new if (block.text, block.key) == (new.text, new.key)), None)
    if now and found.old is None:
        return result.comparison.claims.mutes_since(Change(None, now))
    if now is None or not texts or texts[0] == old.text:
        return True
    was = now._replace(text=texts[0], links=old.links)
    one, other = (replace(result.documents[1], blocks=(block,), facts=()) for block in (was, now))
    return (
        result.comparison.claims.mutes_since(Change(was, now))
        or not compare_content(one, other, "", (None, None)).differences
    )


def _covered(result: Compared, blocks: Sequence[Block], candidate: Candidate) -> Fit:
    characters = links = total = wholes = 0
    has_paths = result.documents[1].kind in ("json", "xml")
    for block in blocks:
        path = block.text.find(": ", len(block.key)) + 2 if has_paths else 0
        total += len(block.text) - path
        for claim in result.comparison.claims.of([candidate.rule], block):
            characters += sum(end - max(start, path) for start, end in claim.spans)
            links, wholes = links + len(claim.links), wholes + claim.is_whole
    is_inline = not wholes and parse_claim(candidate.rule).kind == "marked"
    return Fit(candidate, characters, links, min(1, characters / max(total, 1)), is_inline)


def _ranked(fits: Sequence[Fit], *, is_item: bool) -> list[Fit]:
    """A rule for what comes and goes is the narrowest, as it covers no edit."""
    of_items = sorted((fit for fit in fits if fit.turnover), key=lambda fit: (-fit.turnover, fit.size))[:1]
    others = _by_size([fit for fit in fits if not fit.turnover], is_item=is_item)
    # The paragraphs that make up most of a page are its prose, and no list.
    is_prose = any(fit.share > 0.5 and fit.candidate.rule.endswith("> p") for fit in of_items)
    at = int(is_prose and any(fit.candidate.is_literal for fit in others[:1]))
    return others[:at] + of_items + others[at:]


def _by_size(fits: Sequence[Fit], *, is_item: bool) -> list[Fit]:
    """One for each size. A rule for this very text comes first only where the others take most of the page.

    The next item of a list or a feed is sure to have another text, so for an item it never does.
    """
    # Where the markup shows a phrase's ends, a template that is a little narrower has kept a word by chance.
    inline = min((fit.size for fit in fits if fit.is_inline), default=0)
    fits = [fit for fit in fits if "{text}" not in fit.candidate.rule or not inline / 2 < fit.size < inline]
    general = [fit for fit in fits if not fit.candidate.is_literal]
    by_size = {fit.size: fit for fit in reversed(general)}
    ranked = [by_size[size] for size in sorted(by_size)]
    literal = sorted((fit for fit in fits if fit.candidate.is_literal), key=lambda fit: fit.size)[:1]
    if literal and (not ranked or (not is_item and ranked[0].share > 0.5 and literal[0].size < ranked[0].size)):
        return literal + ranked
    return ranked[:1] + [fit for fit in literal if fit.size < ranked[0].size] + ranked[1:]
