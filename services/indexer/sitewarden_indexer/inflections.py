"""Which other forms of an English word does the index hold? It stores words as written, which suits every language."""

from collections.abc import Callable

import tantivy

SHORTEST = 3

_STEMMER = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer("english")).build()
_ENDINGS = ("", "e", "s", "es", "ed", "ing")


def singular(word: str) -> str:
    """Roughly, which is enough to compare two names."""
    if word[-1] != "s" or len(word) <= SHORTEST or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def inflections(word: str, is_held: Callable[[str], object]) -> list[str]:
    if len(word) < SHORTEST or not (word.isascii() and word.isalpha()):
        return []
    (stem,) = _STEMMER.analyze(word)
    forms = {stem + ending for ending in _ENDINGS} | {f"{word}s", word.removesuffix("s"), f"{stem[:-1]}y"}
    forms |= {f"{stem}{stem[-1]}ed", f"{stem}{stem[-1]}ing"}
    return [form for form in sorted(forms - {word}) if is_held(form) and _STEMMER.analyze(form) == [stem]]
