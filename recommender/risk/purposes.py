"""The access that a category's purpose needs, by the words of its name."""

import re
import tomllib
from importlib.resources import files

import polars as pl

_PURPOSES = tomllib.loads(files(__package__).joinpath("purposes.toml").read_text("utf-8"))


def needs_of(category: str) -> list[str] | None:
    """None if the name reveals no purpose. In `Parent > Child` the last part that does decides."""
    for part in reversed(category.split(">")):
        words = set(re.findall(r"[^\W\d_]+", part.lower()))
        if named := [purpose for purpose in _PURPOSES["purpose"] if words & {*purpose["words"]}]:
            return sorted({need for purpose in named for need in purpose["needs"]})
    return None


def memberships(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, category, needs) for each category of each app."""
    members = (
        apps.select("app", category="categories")
        .explode("category", empty_as_null=False)
        .drop_nulls()
        .unique()
    )
    names = members["category"].unique()
    needs = pl.Series("needs", [needs_of(name) for name in names], pl.List(pl.String))
    return members.join(pl.DataFrame([names, needs]), on="category")


def needed(members: pl.DataFrame) -> pl.DataFrame:
    """(app, access): what any of an app's categories needs, whether or not the app asks."""
    needs = members.select("app", access="needs").explode("access", empty_as_null=False)
    return needs.drop_nulls().unique()
