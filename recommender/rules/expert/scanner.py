"""A place in a rule's text, and the words that can be read there."""

import json
import re

from recommender.rules.errors import RuleError

_STOP = r"""\s,()"“”„=<>≤≥≠"""
_END = rf"(?=[{_STOP}]|!=|\Z)"
_WORD = rf"(?:(?!!=)[^{_STOP}])+"
_PHONE = rf"\+?[0-9 .-]{{0,8}}\([0-9]+\)[0-9 .-]*[0-9]{_END}"
_QUOTED = rf"""[“„”][^“”"]*[“”"]|['‘](?:[^'’]|['’](?!{_END}))*['’]|"(?:[^"\\]|\\.)*\""""  # noqa: RUF001
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def keyword(pattern: str) -> str:
    """The pattern as whole words. A space in it stands for any spaces."""
    return "(?a:" + pattern.replace(" ", r"(?u:\s+)") + ")" + _END


class Scanner:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(rf"\s*({pattern})", re.IGNORECASE).match(self.text, self.at)

    def take(self, pattern: str) -> str:
        """What matches here, in any letter case and after any spaces; or else nothing."""
        if not (found := self.peek(pattern)):
            return ""
        self.at = found.end()
        return found[1]

    def word(self, pattern: str) -> str:
        return self.take(keyword(pattern)).lower()

    def expected(self, what: str) -> RuleError:
        rest = self.text[self.at :].lstrip()
        if not rest:
            return RuleError(f"At the end of the rule: expected {what}.")
        place = len(self.text) - len(rest) + 1
        shown = _UNSTORABLE.sub("?", rest[:20].rstrip()) + "…" * (len(rest) > 20)
        return RuleError(f"At character {place}, “{shown}”: expected {what}.")

    def phrase(self, expected: str, until: str) -> str:
        """Text in quotes, a phone number, or the words before any that matches `until`."""
        start = self.at
        text = self._quoted() if self.peek("""["'“”„‘]""") else self.phone() or self._bare(until)  # noqa: RUF001
        if not text.strip() or _UNSTORABLE.search(text):
            self.at = start
            raise self.expected(expected)
        return text

    def phone(self) -> str:
        """Only those with brackets need telling from other words."""
        return self.take(_PHONE)

    def _bare(self, until: str) -> str:
        words: list[str] = []
        while not self.peek(keyword(until if words else "and|then|or|is|if")):
            if not (word := self.take(_WORD)):
                break
            words.append(word)
        return " ".join(words)

    def _quoted(self) -> str:
        if not (found := self.peek(_QUOTED)):
            raise self.expected("a closing quote")
        try:
            text = json.loads(found[1], strict=False) if found[1][0] == '"' else found[1][1:-1]
        except ValueError:
            raise self.expected(r"\\ for a backslash between quotes") from None
        self.at = found.end()
        return str(text)
