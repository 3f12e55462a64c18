"""How is a rule spared the strings that come on every page of a site?"""

from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar

_MAX_LENGTH = 20_000
_MAX_TOTAL = 500_000
_MAX_HASHES = 2000
_OVERHEAD = 50
"""What an entry counts for, in characters, besides its string."""

Answer = TypeVar("Answer")


class _Answers(dict[str, Answer]):
    def __init__(self, rule: Callable[[str], Answer]) -> None:
        self._rule, self._total = rule, 0

    def __missing__(self, text: str) -> Answer:
        answer = self._rule(text)
        if len(text) <= _MAX_LENGTH:
            if self._total > _MAX_TOTAL:
                self.clear()
                self._total = 0
            self._total += len(text) + _OVERHEAD
            self[text] = answer
        return answer


def recalled(rule: Callable[[str], Answer]) -> Callable[[str], Answer]:
    """Like `lru_cache`, but bounded by the length of the strings, which a page chooses."""
    return _Answers(rule).__getitem__


def recalled_by_hash(rule: Callable[[str], Answer]) -> Callable[[str], Answer]:
    """For a slow rule with a short answer. The strings are not kept, so they may have any length."""
    answers: dict[bytes, Answer] = {}

    def ask(text: str) -> Answer:
        key = sha256(text.encode(errors="surrogatepass")).digest()
        if (answer := answers.get(key)) is None:
            if len(answers) >= _MAX_HASHES:
                answers.clear()
            answer = answers[key] = rule(text)
        return answer

    return ask
