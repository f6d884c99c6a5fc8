"""What one request may cost. `docs/rules-toolkit.md` states these."""

from graph.errors import InvalidInput

SECONDS = 60.0
PROCESS_BYTES = 2**30
ANSWER_BYTES = 2**25
MINED_RULES = 10_000

REFUSED = 3  # the child's exit status


def passed(limit: str) -> InvalidInput:
    return InvalidInput(
        f"The request is past the limit of {limit}. Send fewer rows or columns, ask for less, "
        "or use `vouch rules` on the command line."
    )
