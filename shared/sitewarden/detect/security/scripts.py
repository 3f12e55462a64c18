"""Does the page load a script that it did not load before?"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sitewarden.detect.addresses import differ_in_one_value, is_elsewhere, without_build
from sitewarden.detect.document import Fact
from sitewarden.detect.findings import finding
from sitewarden.detect.recall import recalled
from sitewarden.detect.security.alarm import Alarm, Sides
from sitewarden.severity import Severity

_VERSION = re.compile(r"(?<=[/@-])v?\d+(?:\.\d+)+(?![^/]*//)")


@recalled
def script_name(url: str) -> str:
    """What stays of a script's URL from one deployment to the next."""
    return without_build(url, nameless=True)


def _by_name(facts: list[Fact]) -> dict[str, dict[str, str]]:
    """The integrity attribute of each URL, under the name of its script."""
    named: dict[str, dict[str, str]] = defaultdict(dict)
    for fact in facts:
        named[script_name(fact.value)][fact.value] = fact.key
    return named


def _folder(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]


def _unversioned(name: str) -> str:
    scheme, _, rest = name.partition("//")
    host, _, path = rest.partition("/")
    return f"{scheme}//{host}{_VERSION.sub('*', f'/{path}')}"


def _alarm(kind: str, severity: Severity, old: str | None, new: str | None, reason: str, name: str = "") -> Alarm:
    once = f"script {name}" if name and severity is not Severity.INFO else ""
    return Alarm(finding(kind, severity, "script", old, new, reason, name or None), once)


def external_scripts(sides: Sides) -> Iterator[Alarm]:
    old_facts, new_facts = sides.facts("script")
    if old_facts == new_facts:
        return
    before, after = _by_name(old_facts), _by_name(new_facts)
    gone = {name: next(iter(urls)) for name, urls in before.items() if name not in after}
    renamed = {name for name in before.keys() & after.keys() if before[name].keys() - after[name].keys()}
    # A deployment renames bundles and may also split or merge them, within the folders that it already used.
    rebuilt = {_folder(name) for name in before if "*" in name} if any("*" in n for n in (*renamed, *gone)) else set()
    versions = {_unversioned(name): name for name in gone}
    queried = {name.partition("?")[0]: name for name in gone if "?" in name}
    for name, urls in after.items():
        url = next(iter(urls))
        if name in before:
            yield from _same_script(name, before[name], urls, is_rebuilt=_folder(name) in rebuilt)
        elif (earlier := versions.pop(_unversioned(name), "")) in gone:
            reason = "The page loads another version of a script."
            yield _alarm("external_script_changed", Severity.LOW, gone.pop(earlier), url, reason, name)
        elif "*" in name and _folder(name) in rebuilt and not is_elsewhere(url, sides.url):
            yield _alarm("asset_renamed", Severity.INFO, None, url, "A deployment split the site's bundles anew.", name)
        elif (earlier := queried.get(name.partition("?")[0], "")) in gone and differ_in_one_value(earlier, name):
            added = added_script(url, sides)
            yield Alarm(replace(added.finding, old=gone.pop(earlier)), added.once, may_be_per_request=True)
        else:
            yield added_script(url, sides)
    bundle_folders = {_folder(name) for name in after if "*" in name}
    for name, url in gone.items():
        is_merged = "*" in name and _folder(name) in bundle_folders
        severity = Severity.INFO if is_merged else Severity.LOW
        yield _alarm("external_script_removed", severity, url, None, "The page no longer loads this script.", name)


def added_script(url: str, sides: Sides) -> Alarm:
    name = script_name(url)
    if f"script {name}" in sides.inventory:
        return _alarm("external_script_added", Severity.INFO, None, url, "The website already uses this script.", name)
    source = "another site" if is_elsewhere(url, sides.url) else "its own site"
    return _alarm(
        "external_script_added", Severity.HIGH, None, url, f"The page loads a new script from {source}.", name
    )


def _same_script(name: str, before: dict[str, str], after: dict[str, str], *, is_rebuilt: bool) -> Iterator[Alarm]:
    left = [url for url in before if url not in after]
    for url, integrity in after.items():
        if url not in before and not left:
            severity = Severity.INFO if is_rebuilt else Severity.HIGH
            yield _alarm(
                "external_script_added", severity, None, url, "The page loads one more bundle of this name.", url
            )
            continue
        was = url if url in before else left.pop(0)
        old, new = (f"{u} integrity={hashes or 'none'}" for u, hashes in ((was, before[was]), (url, integrity)))
        if before[was] and not integrity:
            reason = "The script lost its integrity attribute, so browsers will run whatever it holds."
            yield _alarm("script_integrity_changed", Severity.HIGH, old, new, reason)
        elif integrity and not before[was]:
            yield _alarm(
                "script_integrity_changed", Severity.LOW, old, new, "The script gained an integrity attribute."
            )
        elif was != url:
            yield _alarm("asset_renamed", Severity.INFO, was, url, "A script was renamed to get past caches.", name)
        elif integrity != before[was]:
            reason = "The script has the same address and another integrity hash, so its content changed."
            yield _alarm("script_integrity_changed", Severity.HIGH, old, new, reason)
