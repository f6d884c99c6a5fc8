"""Rules from text: the inverse of `str(rule)`, and more forgiving."""

from contextlib import suppress
from math import inf, isinf

from recommender.rules.conditions import Among, Between, quoted
from recommender.rules.errors import RuleError
from recommender.rules.expert import times
from recommender.rules.expert.logic import by_attribute, possible
from recommender.rules.expert.matching import ALWAYS_TEXT
from recommender.rules.expert.ranges import before, between
from recommender.rules.expert.scanner import Scanner, keyword
from recommender.rules.rule import Condition, Rule
from recommender.rules.week import ALL_WEEK, TIME, During, window

MAX_LENGTH = 4000
MAX_CONDITIONS = 12

_NUMBER = keyword(r"[+−-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf)")
_LESS, _MORE = "<=?|≤", ">=?|≥"
_IS = rf"==?|{keyword('is')}"
_IS_NOT = "!=|<>|≠|" + keyword("is not|isn['’]t")
_LIST = keyword("one of") + "|" + keyword("in") + r"(?=\s*\()"
_NEXT = r"(?:,\s*)?" + keyword("and|then")


def parse(text: str) -> Rule:
    """The rule that a text states, or else a `RuleError` that says what to change."""
    if len(text) > MAX_LENGTH:
        raise RuleError(f"A rule may have {MAX_LENGTH:,} characters; this has {len(text):,}.")
    scanner = Scanner(text)
    if not scanner.word("if|when"):
        raise scanner.expected("IF, as in: IF time is Mon-Fri 09:00-17:00 THEN outcome is reject")
    conditions = () if scanner.take(keyword("always") + rf"(?=\s*{_NEXT})") else _all(scanner)
    scanner.take(",")
    if not scanner.word("then"):
        raise scanner.expected("AND or THEN")
    attribute = _name(scanner)
    if scanner.peek(_IS_NOT) or not scanner.take(_IS):
        raise scanner.expected("“is” and one value, as in: THEN outcome is reject")
    if scanner.peek(rf"{_LIST}|{keyword('unknown')}"):
        raise scanner.expected("one value")
    value = _value(scanner)
    if not scanner.peek(r"\Z"):
        raise scanner.expected("the end of the rule, which concludes one value")
    return _sensible(Rule(conditions, attribute, value))


def _sensible(rule: Rule) -> Rule:
    groups = by_attribute(rule.conditions)
    if rule.attribute == TIME:
        raise RuleError("A rule cannot conclude the time. Put it after IF.")
    if rule.attribute in groups:
        raise RuleError(f"A rule cannot both test and conclude {quoted(rule.attribute)}.")
    for name, tests in groups.items():
        if name in ALWAYS_TEXT and any(isinstance(test, Between) for test in tests):
            raise RuleError(f"{name} is text, so test it with “is”, not with < or >.")
        if not possible(tests):
            advice = " For either value, write: is one of (a, b)." * isinstance(tests[0], Among)
            raise RuleError(f"“{' AND '.join(map(str, tests))}” can never hold.{advice}")
    return rule


def _all(scanner: Scanner) -> tuple[Condition, ...]:
    conditions = [_condition(scanner)]
    while scanner.take(r"(?:,\s*)?" + keyword("and")):
        if len(conditions) == MAX_CONDITIONS:
            raise RuleError(f"A rule may have {MAX_CONDITIONS} conditions.")
        conditions.append(_condition(scanner))
    return tuple(conditions)


def _condition(scanner: Scanner) -> Condition:
    start = scanner.at
    for attempt in (_bare_time, _range):
        with suppress(RuleError):
            if found := attempt(scanner):
                return found
        scanner.at = start
    name = _name(scanner)
    if name == TIME:
        return _time(scanner)
    if not scanner.peek("<>") and (sign := scanner.take(rf"{_LESS}|{_MORE}")):
        bound = _bound(_number(scanner), sign in ("<", ">=", "≥"))
        low, high = (-inf, bound) if sign[0] in "<≤" else (bound, inf)
        return between(name, low, high, bool(scanner.word("or unknown")))
    if (negated := _verb(scanner)) is not None:
        return _among(scanner, name, negated)
    place, scanner.at = scanner.at, start
    if times.begins(scanner):
        times.when(scanner)  # its complaint is more to the point
        raise scanner.expected("AND or THEN")
    scanner.at = place
    raise scanner.expected(f"“is”, “is not”, “is one of”, < or > after {quoted(name)}")


def _verb(scanner: Scanner) -> bool | None:
    """Whether it negates, if there is one."""
    if scanner.take(_IS_NOT) or scanner.take(keyword("not") + rf"(?=\s*(?:{_LIST}))"):
        return True
    return False if scanner.take(_IS) or scanner.peek(_LIST) else None


def _bare_time(scanner: Scanner) -> During | None:
    found = times.when(scanner)
    return found if scanner.peek(_NEXT) else None


def _time(scanner: Scanner) -> During:
    if not scanner.peek("<>") and (sign := scanner.take(rf"{_LESS}|{_MORE}")):
        return times.one_side(scanner, later=sign[0] in ">≥")
    negated = _verb(scanner)
    scanner.word("one of|in")
    place, bracket = scanner.at, scanner.take(r"\(")
    found = times.when(scanner)
    if bracket and not scanner.take(r"\)"):
        raise scanner.expected("a closing bracket")
    if not negated:
        return found
    if not (rest := window(ALL_WEEK ^ found.minutes)):
        scanner.at = place
        raise scanner.expected("either days or hours after “is not”, leaving some of the week")
    return rest


def _range(scanner: Scanner) -> Between | None:
    """20 < battery <= 80"""
    low, first = _number(scanner), scanner.take(_LESS)
    name, second = _name(scanner), scanner.take(_LESS)
    if not first or not second or name == TIME:
        return None
    low, high = _bound(low, first != "<"), _bound(_number(scanner), second == "<")
    return between(name, low, high, bool(scanner.word("or unknown")))


def _among(scanner: Scanner, name: str, negated: bool) -> Among:
    if scanner.word("unknown"):
        return Among(name, (), negated, or_unknown=not negated)
    values = _list(scanner) if scanner.take(_LIST) else [_value(scanner)]
    or_unknown = False
    while not or_unknown and scanner.word("or"):
        place = scanner.at
        if not (or_unknown := bool(scanner.word("unknown"))):
            values.append(_value(scanner))
        if scanner.peek(rf"{_IS}|{_IS_NOT}|{_LESS}|{_MORE}"):
            scanner.at = place
            raise scanner.expected(
                f"another value of {quoted(name)}. For another condition, add a rule"
            )
    return Among(name, tuple(dict.fromkeys(values)), negated, or_unknown)


def _list(scanner: Scanner) -> list[str]:
    if not scanner.take(r"\("):
        raise scanner.expected("a list in brackets, such as (home, office)")
    values = [_value(scanner)]
    while scanner.take(rf",(?:\s*{keyword('or')})?|{keyword('or')}"):
        values.append(_value(scanner))
    if not scanner.take(r"\)"):
        raise scanner.expected("a comma or a closing bracket")
    return values


def _name(scanner: Scanner) -> str:
    expected = "a name, such as time, location, contact or outcome"
    return scanner.phrase(expected, until="and|then|or|is|isn['’]t|not|in|one of").lower()


def _value(scanner: Scanner) -> str:
    return scanner.phrase("a value", until="and|then|or|is")


def _number(scanner: Scanner) -> float:
    if not (text := scanner.take(_NUMBER)):
        raise scanner.expected("a number")
    return float(f"{float(text.replace('−', '-')):.15g}")  # as many digits as a rule spells


def _bound(number: float, nudged: bool) -> float:
    return before(number) if nudged and not isinf(number) else number
