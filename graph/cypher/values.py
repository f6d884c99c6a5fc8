"""The JSON that an answer holds, whichever engine gave it."""

import base64
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

import orjson

from graph.cypher import limits
from graph.errors import InvalidInput

type Json = dict[str, Any]


class Ends[Key: Hashable]:
    """Engines name a relationship's ends by internal keys. This swaps them for the nodes' ids."""

    def __init__(self) -> None:
        self.wanted: dict[Key, list[tuple[Json, str]]] = defaultdict(list)

    def relationship(self, type: str, source: Key, target: Key, properties: Json) -> Json:
        found = {"type": type, "source": None, "target": None, "properties": _set(properties)}
        self.wanted[source].append((found, "source"))
        self.wanted[target].append((found, "target"))
        return found

    def fill(self, key: Key, id: str) -> None:
        for relationship, end in self.wanted.get(key, ()):
            relationship[end] = id


def node(label: str, properties: Json) -> Json:
    return {"label": label, "properties": _set(properties)}


def path(nodes: list[Json], relationships: list[Json]) -> Json:
    return {"nodes": nodes, "relationships": relationships}


def rows(records: Iterable[Iterable[Any]], convert: Callable[[Any], Any]) -> list[list[Any]]:
    found: list[list[Any]] = []
    size = 0
    for record in islice(records, limits.ROWS + 1):
        found.append([convert(value) for value in record])
        try:
            # As deep as it will lie in the answer, since orjson has a limit on depth.
            size += len(orjson.dumps({"": found[-1:]}))
        except orjson.JSONEncodeError:
            raise limits.too_deep() from None
        if size > limits.ANSWER_BYTES:
            raise InvalidInput(
                f"The answer passed the size limit of {limits.ANSWER_BYTES // limits.MB} MB. "
                "Return fewer rows, or properties in place of whole nodes."
            )
    if len(found) > limits.ROWS:
        raise InvalidInput(
            f"The answer passed the limit of {limits.ROWS:,} rows. "
            "Aggregate, or read it in pages with ORDER BY, SKIP and LIMIT."
        )
    return found


def plain(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A standard Python value as JSON. `convert` is applied to the items of a collection."""
    match value:
        case None | bool() | str():
            return value
        case int():
            return value if -(2**63) <= value < 2**63 else float(value)
        case float():
            return value if math.isfinite(value) else None
        case Decimal():  # LadybugDB's sum of integers
            return convert(int(value) if value == int(value) else float(value))
        case datetime():
            instant = value.astimezone(UTC) if value.tzinfo else value
            return instant.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case Mapping():
            return {str(key): convert(item) for key, item in value.items()}
        case list() | tuple():
            return [convert(item) for item in value]
    return str(value)


def _set(properties: Json) -> Json:
    return {name: value for name, value in sorted(properties.items()) if value is not None}
