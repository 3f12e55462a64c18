"""Where do the page's forms send what is typed, and what do they ask for?"""

import re
from collections.abc import Iterator

from sitewarden.detect.addresses import is_elsewhere, looks_random, without_session
from sitewarden.detect.findings import finding
from sitewarden.detect.recall import recalled
from sitewarden.detect.security.alarm import Alarm, Sides
from sitewarden.severity import Severity

_NUMBER = re.compile(r"(?<=[/=])\d{1,9}(?=[/?&]|$)")


@recalled
def form_name(url: str) -> str:
    """A form's target less the tokens and row numbers in its path and parameters."""
    parts = re.split(r"([/?&=])", url)
    host = 5 if "://" in url else 0
    return "".join([*parts[:host], *("*" if part.isdigit() or looks_random(part) else part for part in parts[host:])])


def _name(url: str, page: str) -> str:
    # On another site, such as a payment provider, the token in the address is what names the account.
    return url if is_elsewhere(url, page) else form_name(url)


def inventory_name(url: str, page: str) -> str:
    return f"form {_name(url, page)}"


def form_targets(sides: Sides) -> Iterator[Alarm]:
    before, after = ([fact.value for fact in facts] for facts in sides.facts("form"))
    if before == after:
        return
    old_names, new_names = ([_name(url, sides.url) for url in side] for side in (before, after))
    if len(before) == len(after) and sorted(old_names) != sorted(new_names):
        changes = zip(before, after, old_names, new_names, strict=True)
        yield from (_redirected(old, new, sides) for old, new, was, now in changes if was != now)
        return
    yield from _renumbered(sides)
    old_forms, new_forms = dict(zip(old_names, before, strict=True)), dict(zip(new_names, after, strict=True))
    gone = [url for name, url in old_forms.items() if name not in new_forms]
    for url in (url for name, url in new_forms.items() if name not in old_forms):
        yield _redirected(gone.pop(0), url, sides) if gone else added_form(url, sides)
    for url in gone:
        yield Alarm(finding("form_removed", Severity.LOW, "form", url, None, "A form is gone."))


def _renumbered(sides: Sides) -> Iterator[Alarm]:
    """In a list, a form's number comes and goes with its row. In a lone form it may be the account that is paid."""
    gone, come = sides.gone_and_come("form")
    if (
        len(gone) != 1
        or len(come) != 1
        or _name(old := gone[0].value, sides.url) != _name(new := come[0].value, sides.url)
    ):
        return
    is_lone = sum(form_name(url) == form_name(new) for url in sides.counts("form")[1]) == 1
    if is_lone and _NUMBER.findall(old) != _NUMBER.findall(new):
        yield _redirected(old, new, sides)._replace(may_be_per_request=True)


def _redirected(old: str, new: str, sides: Sides) -> Alarm:
    fields = sides.fields
    form = "The payment form" if "card number" in fields else "The sign-in form" if "password" in fields else "A form"
    where = "another site" if is_elsewhere(new, sides.url) else "another address"
    changed = finding("form_action_changed", Severity.HIGH, "form", old, new, f"{form} now posts to {where}.")
    only_in_query = old.partition("?")[0] == new.partition("?")[0] and not is_elsewhere(new, sides.url)
    return Alarm(changed, may_be_per_request=only_in_query)


def added_form(url: str, sides: Sides) -> Alarm:
    name = inventory_name(url, sides.url)
    if name in sides.inventory:
        severity, reason = Severity.INFO, "A new form posts to an address that the website already uses."
    elif is_elsewhere(url, sides.url):
        severity, reason = Severity.HIGH, "A new form posts to another site."
    elif url == without_session(sides.url):
        severity, reason = Severity.LOW, "A new form posts to the page itself."
    else:
        severity, reason = Severity.MEDIUM, "A new form posts to a new address on this site."
    return Alarm(finding("form_added", severity, "form", None, url, reason, name), name)


def sensitive_fields(sides: Sides) -> Iterator[Alarm]:
    before, after = sides.counts("field")
    if added := list(after - before):
        fields = ", ".join(f"{field} field" for field in added)
        reason = "The page asks for a password or card details where it did not before."
        yield Alarm(finding("sensitive_field_added", Severity.HIGH, "form", None, fields, reason))


def payees(sides: Sides) -> Iterator[Alarm]:
    gone, come = sides.gone_and_come("payee")
    for fact in come:
        old = next((f"{other.key}: {other.value}" for other in gone if other.key == fact.key), None)
        reason = "A hidden field that says who is paid has a new value."
        new = f"{fact.key}: {fact.value}"
        yield Alarm(finding("payment_destination_changed", Severity.HIGH, "form", old, new, reason))
