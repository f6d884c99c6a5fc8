"""What one query may cost. `docs/research.md` states these."""

from graph.errors import InvalidInput

MB = 2**20

SECONDS = 30.0
ROWS = 10_000
ANSWER_BYTES = 32 * MB
PROCESS_BYTES = 1024 * MB
NEO4J_HEAP_BYTES = 512 * MB
QUERY_CHARACTERS = 20_000
PARAMETER_BYTES = 1 * MB
AT_ONCE = 4

_NARROW = "Start from fewer nodes, shorten its paths, or aggregate sooner."


def too_slow() -> InvalidInput:
    return InvalidInput(f"The query passed the time limit of {SECONDS:g} seconds. {_NARROW}")


def too_hungry(limit: int) -> InvalidInput:
    return InvalidInput(f"The query passed the memory limit of {limit // MB:,} MB. {_NARROW}")


def too_deep() -> InvalidInput:
    return InvalidInput("The answer or a parameter is nested too deeply.")
