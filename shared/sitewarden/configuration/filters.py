"""Which of our rules does the work of another monitor's filter, and what follows when none does?"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from sitewarden.configuration.drafts import Draft, quoted
from sitewarden.configuration.xpath import as_selector
from sitewarden.detect import Rules, check_rules
from sitewarden.detect.rules import MAX_RULE_LENGTH, MAX_RULES
from sitewarden.errors import InvalidInput

RuleList = Literal["only", "ignore", "alert_when"]
Translate = Callable[[str], str]

_JQ_STEP = re.compile(r"""\.?\[(-?[0-9]*)\]\??|\.([A-Za-z_]\w*)\??|\.?\["([^"'\\]*)"\]|\."([^"'\\]*)"|\s*\|\s*(?=\.)""")


def carry(draft: Draft, into: RuleList, source: str, translate: Translate, prefix: str = "") -> None:
    """Add the rule, or note why not."""
    rules = draft.fields.get(into, [])
    try:
        if len(source) > MAX_RULE_LENGTH:
            raise InvalidInput(f"it is longer than {MAX_RULE_LENGTH:,} characters")
        if (rule := prefix + translate(source)) in rules:
            return
        if len(rules) == MAX_RULES:
            lose(draft, into, f"the rest of `{into}`", f"it takes {MAX_RULES} rules")
            return
        _check(into, rule)
    except InvalidInput as error:
        lose(draft, into, f"the filter {quoted(source)}", str(error).rpartition("cannot be used: ")[2])
    else:
        draft.fields[into] = [*rules, rule]


def lose(draft: Draft, into: RuleList, what: str, why: str) -> None:
    """Without an `ignore` a website is only noisier. Without the others it answers another question."""
    (draft.note if into == "ignore" else draft.alter)(f"{what} is not carried over: {why}")


@lru_cache(maxsize=1024)
def _check(into: RuleList, rule: str) -> None:
    check_rules(Rules(**{into: (rule,)}))


def selection(source: str) -> str:
    """CSS, unless its start says otherwise."""
    kind, _, rest = (source := source.strip()).partition(":")
    if kind in ("xpath", "xpath1"):
        return as_selector(rest)
    if kind in ("jq", "jqraw"):
        return jq_path(rest)
    if kind == "json":
        return rest if (rest := rest.strip()).startswith("$") else f"$.{rest}"
    return as_selector(source) if source.startswith(("/", "(/", "./")) else source


def jq_path(query: str) -> str:
    query, path, at = query.strip(), "$", 0
    while at < len(query) and query != ".":
        if not (step := _JQ_STEP.match(query, at)):
            raise InvalidInput("of jq, only a plain path such as .items[].price has an equal")
        index, name, key = step[1], step[2], step[3] or step[4]
        path += f"[{index or '*'}]" if index is not None else f".{name}" if name else f"['{key}']" if key else ""
        at = step.end()
    return path


def phrase(text: str) -> str:
    return f"text:{text.strip()}"


def expression(pattern: str) -> str:
    return f"regex:{pattern}"


def lines_matching(pattern: str) -> str:
    """Our expressions stand for the text that they match, and theirs for its whole line."""
    if re.fullmatch(r"[\w ]+", pattern):
        return phrase(pattern)
    flags = found[0] if (found := re.match(r"\(\?[a-z]+\)", pattern)) else ""
    return expression(f"{flags}.*(?:{pattern.removeprefix(flags)}).*")
