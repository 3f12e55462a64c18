"""Does an approval still hold? It was given for some code, and not for an address that may serve other code."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from sitewarden.crawldb.records import Page
from sitewarden.crawldb.records.inventory import Decision, Stocked


class Status(StrEnum):
    """Those that need a look come first."""

    CHANGED = "changed"
    REVOKED = "revoked"
    UNREVIEWED = "unreviewed"
    APPROVED = "approved"


class Standing(NamedTuple):
    status: Status
    decision: Decision | None
    """The one that the status rests on, which may be about an earlier address of the script."""


def standings(stock: Sequence[Stocked], scripts: Mapping[str, Page]) -> list[Standing]:
    """`scripts` has, by the id of its item, each script whose body has been fetched."""
    decided = sorted((each for each in stock if each.decisions), key=lambda each: each.decisions[-1].at)
    replaced = {each.item.name: each.decisions[-1] for each in decided if not each.in_use}
    return [_standing(each, scripts.get(each.item.id), replaced.get(each.item.name)) for each in stock]


def body_hash(script: Page | None) -> str | None:
    return script.baseline.body_digest if script and script.baseline else None


def _standing(stocked: Stocked, script: Page | None, inherited: Decision | None) -> Standing:
    digest = body_hash(script)
    if not stocked.decisions:
        if inherited is None or not inherited.approved:
            return Standing(Status.UNREVIEWED, None)
        is_same_code = digest is not None and digest == inherited.sha256
        return Standing(Status.APPROVED if is_same_code else Status.CHANGED, inherited)
    decision = stocked.decisions[-1]
    if not decision.approved:
        return Standing(Status.REVOKED, decision)
    if script is None or digest is None:
        return Standing(Status.APPROVED, decision)
    # One that was approved before its body was watched has no hash to be held to.
    has_changed = digest != decision.sha256 if decision.sha256 else script.changed_at > decision.at.timestamp()
    return Standing(Status.CHANGED if has_changed else Status.APPROVED, decision)
