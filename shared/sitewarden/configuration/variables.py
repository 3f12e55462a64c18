"""How does a secret get into a file without being in it? As `${NAME}`, in the fields that may hold one."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from sitewarden.configuration.checking import Mistake, Mistakes, Path
from sitewarden.configuration.limits import Allowance

_VARIABLE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]{0,99})\}")


def variables_in(text: str) -> set[str]:
    lines = (line for line in text.splitlines() if "${" in line and not line.lstrip().startswith("#"))
    return {name for line in lines for name in _VARIABLE.findall(line) if name}


def expanded(field: str, value: object, variables: Mapping[str, str], room: Allowance) -> Any:
    def expand(text: str, path: Path) -> str:
        def replace(found: re.Match[str]) -> str:
            if not found[1]:
                return "${"
            # A CI job is given an empty value for a secret that it may not see.
            if not variables.get(found[1]):
                raise Mistakes([Mistake(path, f"the variable {found[1]} is not set, or is empty")])
            room.spend(len(variables[found[1]]))
            return variables[found[1]]

        return _VARIABLE.sub(replace, text)

    return _each_text(value, (field,), expand)


def escaped(value: object) -> Any:
    return _each_text(value, (), lambda text, _: text.replace("${", "$${"))


def _each_text(value: object, path: Path, change: Callable[[str, Path], str]) -> object:
    if isinstance(value, dict):
        return {key: _each_text(item, (*path, key), change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, (*path, index), change) for index, item in enumerate(value)]
    return change(value, path) if isinstance(value, str) else value
