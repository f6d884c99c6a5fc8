"""What must be decided from a query's text, because the engines' plans cannot decide it.

LadybugDB opens a file while it plans to read it, and Neo4j leaves a subquery that is deep inside
an expression out of the plan's tree.
"""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import accumulate

from graph.cypher import limits
from graph.errors import InvalidInput

READ_ONLY = "Queries are read-only, and this one would write. Change data with an import or events."

_QUOTED_OR_COMMENT = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(?:`[^`]*+`)++|//[^\r\n]*|/\*.*?\*/|['"`\\]|/\*""",
    re.DOTALL,
)
# Neo4j decodes these before it parses, so one could end a string or spell a keyword.
_ESCAPED_ASCII = re.compile(r"(?<!\\)(?:\\\\)*+\\u+00[0-7][0-9a-f]", re.IGNORECASE)
_NAME = r"(?:`\w*`|\w++)"
# What can come between a variable named `call` and a bracket.
_KEYWORD = r"(?:WHERE|MATCH|RETURN|WITH|UNWIND|AND|X?OR|IN|WHEN|THEN|ELSE|SKIP|LIMIT)\b"
_NAMESPACE = r"(?:date|(?:local)?(?:date)?time|duration|point|vector)\b"
# No word boundary comes before a keyword, since `1LOAD` is two tokens.
_REFUSALS = {
    r"LOAD\s*(?:CSV|FROM|WITH\s*HEADERS|EXTENSION)": "Queries cannot read files or URLs.",
    rf"CALL\b\s*(?!{_KEYWORD}){_NAME}\s*[.(]|^\s*CALL\b\s*[\w`]": (
        "Queries cannot call procedures. The researcher's guide lists the labels and properties."
    ),
    rf"`\s*\(|(?<![\w`])(?<![\w`]\.)(?!{_NAMESPACE}){_NAME}(?:\s*\.\s*{_NAME})++\s*\(": (
        "Queries can call only built-in functions, by their plain names."
    ),
    r";\s*\S": "Send one statement at a time.",
    r"^\s*(?:CREATE|MERGE|INSERT|FOREACH|DROP|ALTER)\b": READ_ONLY,
    r"^(?!\s*(?:MATCH|OPTIONAL|WITH|UNWIND|RETURN|CALL)\b)": (
        "A query is read-only, and starts with MATCH, OPTIONAL MATCH, WITH, UNWIND or RETURN."
    ),
}


def vet(query: str, parameters: Collection[str]) -> str:
    """The query to run. Its comments are blanked, as the engines disagree on where one ends."""
    if len(query) > limits.QUERY_CHARACTERS:
        raise InvalidInput(
            f"The query passed the limit of {limits.QUERY_CHARACTERS:,} characters. "
            "Pass long values as parameters."
        )
    if re.search("[\0\ud800-\udfff]", query):
        raise InvalidInput("The query holds a NUL or a character that is not valid Unicode.")
    if escape := _ESCAPED_ASCII.search(query):
        raise InvalidInput(f"Write the character itself in place of the escape {escape[0]}.")
    query = _QUOTED_OR_COMMENT.sub(_without_comment, query)
    code = masked(query)
    for pattern, refusal in _REFUSALS.items():
        if re.search(pattern, code, re.IGNORECASE):
            raise InvalidInput(refusal)
    for name in parameter_names(query):
        if name not in parameters:
            raise InvalidInput(f"The query uses ${name}, but that parameter was not given.")
    return query


def parameter_names(query: str) -> list[str]:
    uses = re.finditer(rf"\$({_NAME})", masked(query))
    return [query[slice(*use.span(1))].strip("`") for use in uses]


def masked(query: str) -> str:
    """Text of the same length, in which no string or quoted name can be taken for code."""

    def mask(match: re.Match[str]) -> str:
        text = match[0]
        return re.sub(r"[^\w`]", "x", text) if text[0] == "`" else text[0] * len(text)

    # Both engines take several unusual characters for spaces.
    return re.sub(r"[^\w!-~]", " ", _QUOTED_OR_COMMENT.sub(mask, query))


def replace_code(query: str, pattern: str, replacement: Callable[[str], str]) -> str:
    """Replace what matches outside strings and quoted names."""
    for match in reversed(list(re.finditer(pattern, masked(query), re.IGNORECASE))):
        start, end = match.span()
        query = query[:start] + replacement(query[start:end]) + query[end:]
    return query


def replace_calls(query: str, templates: Mapping[str, str]) -> str:
    """Put the arguments of each call of these functions into the function's template."""
    code = masked(query)
    calls = re.finditer(rf"(?a)(?<![\w$])({'|'.join(templates)})\s*\(", code, re.IGNORECASE)
    for call in reversed(list(calls)):
        start, inside = call.span()
        depths = accumulate((mark == "(") - (mark == ")") for mark in code[inside:])
        if end := next((end for end, depth in enumerate(depths, inside) if depth < 0), None):
            before, after = templates[call[1].lower()].split("{}")
            query, code = (
                whole[:start] + before + whole[inside:end] + after + whole[end + 1 :]
                for whole in (query, code)
            )
    return query


def _without_comment(match: re.Match[str]) -> str:
    text = match[0]
    if text == "\\":
        raise InvalidInput("The query has a backslash outside a string.")
    if text in ("'", '"', "`", "/*"):
        raise InvalidInput(f"The {text} at character {match.start() + 1} is never closed.")
    return re.sub(r"[^\n]", " ", text) if text[0] == "/" else text
