"""Orders in directed graphs that may have cycles."""

from collections.abc import Collection, Iterable, Mapping


def reachable[T](starts: Iterable[T], edges: Mapping[T, Collection[T]]) -> set[T]:
    """The starts, and all that they lead to."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        for node in edges.get(waiting.pop(), ()):
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found


def stages(wanted: Iterable[str], needs: Mapping[str, Collection[str]]) -> list[list[str]]:
    """The wanted keys and those they need, each after what it needs. A cycle is one stage."""
    cycles: dict[frozenset[str], list[str]] = {}
    for name in sorted(reachable(wanted, needs) & needs.keys()):
        cycles.setdefault(frozenset(reachable([name], needs)), []).append(name)
    return [cycles[needed] for needed in sorted(cycles, key=len)]
