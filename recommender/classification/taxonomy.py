"""Categories in two levels, and files that describe them."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

SEPARATOR = " > "
MAX_CATEGORIES = 500
_MAX_CUES = 200


@dataclass(frozen=True)
class Topic:
    """A category, with what tells its apps from others before any has been labelled."""

    name: str
    description: str = ""
    cues: tuple[str, ...] = ()


type Taxonomy = tuple[Topic, ...]


def family(category: str) -> str:
    """The parent of `Parent > Child`. Any other category is its own."""
    parent, _, child = category.partition(SEPARATOR)
    return parent if parent and child else category


def parents(categories: Iterable[str]) -> dict[str, str]:
    return {name: family(name) for name in categories if family(name) != name}


@cache
def default_taxonomy() -> Taxonomy:
    return parse_taxonomy(files(__package__).joinpath("taxonomy.toml").read_text("utf-8"))


def parse_taxonomy(text: str) -> Taxonomy:
    """From TOML with a table for each category. A `ValueError` says what is wrong with it."""
    tables = tomllib.loads(text)
    if not 2 <= len(tables) <= MAX_CATEGORIES:
        raise ValueError(f"give 2 to {MAX_CATEGORIES} categories, not {len(tables):,}")
    return tuple(_topic(name, tables[name]) for name in sorted(tables))


def _topic(name: str, table: object) -> Topic:
    levels = name.split(SEPARATOR)
    if len(levels) > 2 or "|" in name or any(not part or part != part.strip() for part in levels):
        raise ValueError(f'"{name}" must be spelled "Name" or "Parent > Child", without "|"')
    if not isinstance(table, dict):
        raise ValueError(f'"{name}" must be a table, begun by the line ["{name}"]')
    if unknown := sorted(table.keys() - {"description", "cues"}):
        raise ValueError(f'"{name}" has "{unknown[0]}", but may have only description and cues')
    description, cues = table.get("description", ""), table.get("cues", [])
    if not isinstance(description, str):
        raise ValueError(f'the description of "{name}" must be text')
    if not (isinstance(cues, list) and all(isinstance(cue, str) for cue in cues)):
        raise ValueError(f'the cues of "{name}" must be a list of texts')
    if len(cues) > _MAX_CUES:
        raise ValueError(f'"{name}" has more than {_MAX_CUES} cues')
    return Topic(name, description, tuple(cues))
