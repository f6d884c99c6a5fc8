"""Which spellings are one category."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

_ANSWERS = {"y", "n"}, {"t", "f"}, {"m", "f"}  # letters that abbreviate words, and are no codes


def all_distinct(words: Collection[str]) -> bool:
    """A quick sign that `commonest` would change nothing."""
    text = " \0 ".join(words)
    return _trimmed(text) == text and len(set(text.casefold().split(" \0 "))) == len(words)


def commonest(counts: Mapping[str, int]) -> dict[str, str]:
    """For each spelling, the commonest that differs from it only in letter case and spaces."""
    tidy, trimmed = Counter[str](), {word: _trimmed(word) for word in counts}
    for word, count in counts.items():
        tidy[trimmed[word]] += count
    ranked = sorted(tidy, key=lambda word: (tidy[word], word), reverse=True)
    usual = {} if _cased(tidy) else {word.casefold(): word for word in reversed(ranked)}
    return {word: usual.get(short.casefold(), short) for word, short in trimmed.items()}


def matched(words: Iterable[str], known: Collection[str]) -> list[str]:
    """Each word as it is spelled among the `known`, if it is there."""
    exact = set(known)
    key = _trimmed if _cased(exact) else lambda word: _trimmed(word).casefold()
    usual = {key(word): word for word in sorted(exact)}
    return [word if word in exact else usual.get(key(word), word) for word in words]


def _cased(words: Collection[str]) -> bool:
    """Whether these are codes of one letter that differ by case, as a and A, or AA, Aa and aa."""
    folded = {word.casefold() for word in words}
    return (
        len(folded) < len(words)
        and all(len(set(word)) <= 1 for word in folded)
        and not any(folded <= answers for answers in _ANSWERS)
    )


def _trimmed(word: str) -> str:
    return " ".join(word.split())
