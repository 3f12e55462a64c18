"""How is a rule spared the strings that come on every page of a site?"""

from collections.abc import Callable
from typing import TypeVar

_MAX_ANSWERS = 8192
_MAX_LENGTH = 300

Answer = TypeVar("Answer")


class _Answers(dict[str, Answer]):
    def __init__(self, rule: Callable[[str], Answer]) -> None:
        self._rule = rule

    def __missing__(self, text: str) -> Answer:
        answer = self._rule(text)
        if len(text) <= _MAX_LENGTH:
            if len(self) >= _MAX_ANSWERS:
                self.clear()
            self[text] = answer
        return answer


def recalled(rule: Callable[[str], Answer]) -> Callable[[str], Answer]:
    """Like `lru_cache`, but long strings are not kept: a page chooses their length."""
    return _Answers(rule).__getitem__
