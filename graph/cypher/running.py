"""One query, from its text to its answer."""

import fcntl
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

from graph.cypher import child, limits, text
from graph.cypher.copy import fresh_copy
from graph.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from graph.installation import Installation


@dataclass(frozen=True)
class Answer:
    """Its values are ready for JSON, in the forms that `docs/research.md` gives."""

    columns: list[str]
    rows: list[list[Any]]


def run_cypher(site: Installation, query: str, parameters: Mapping[str, Any]) -> Answer:
    """Raises InvalidInput for a query that is wrong, refused or over a limit."""
    request = {"query": text.vet(query, parameters), "parameters": _checked(parameters)}
    with _turn(site):
        if site.settings.neo4j_uri:
            return Answer(**child.ask("on_neo4j", request | _neo4j(site)))
        with fresh_copy(site) as (path, lock):
            return Answer(**child.ask("on_ladybug", request | {"path": str(path)}, lock))


def _checked(parameters: Mapping[str, Any]) -> Any:
    def integer(digits: str) -> int:
        if not -(2**63) <= int(digits) < 2**63:
            raise ValueError(f"{digits} does not fit in 64 bits")
        return int(digits)

    try:
        encoded = json.dumps(dict(parameters), allow_nan=False, ensure_ascii=False).encode()
        checked = json.loads(encoded, parse_int=integer)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"Parameters must be JSON values: {error}.") from None
    if len(encoded) > limits.PARAMETER_BYTES:
        size = limits.PARAMETER_BYTES // limits.MB
        raise InvalidInput(f"The parameters passed the size limit of {size} MB.")
    return checked


def _neo4j(site: Installation) -> dict[str, Any]:
    from graph.schema import NODES

    site.store.head()  # a wrong login or format gets the store's own message
    password = site.settings.neo4j_password
    return {
        "uri": site.settings.neo4j_uri,
        "login": password and [site.settings.neo4j_user, password.get_secret_value()],
        "labels": [node.name for node in NODES],
        "heap": limits.NEO4J_HEAP_BYTES,
    }


@contextmanager
def _turn(site: Installation) -> Iterator[None]:
    """One of a few places, shared by every process that has this home."""
    folder, deadline = site.settings.folder("cypher"), time.monotonic() + limits.SECONDS
    for place in cycle(range(limits.AT_ONCE)):
        with (folder / f"{place}.lock").open("wb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise Unavailable("Too many queries are running. Ask again shortly.") from None
                time.sleep(0.01)
            else:
                yield
                return
