"""From a table of text to the frames that rules are learned from and applied to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import isqrt

import polars as pl

from graph.errors import InvalidInput
from graph.files.columns import TextTable
from recommender.rules.errors import RuleError
from recommender.rules.forms.chain import Chain

FEWEST_ROWS = 4
FEW_CLASSES, MOST_NUMERIC_CLASSES = 20, 50


@dataclass(frozen=True)
class Columns:
    """What the user says about a table's columns."""

    target: str
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()  # though they hold numbers
    skip_unlabelled: bool = False


@dataclass(frozen=True)
class Examples:
    attributes: pl.DataFrame
    target: pl.Series
    skipped: int  # rows without a class


@contextmanager
def refusals(subject: str = "", kind: type[ValueError] = RuleError) -> Iterator[None]:
    """What the recommender refuses is the caller's to correct."""
    try:
        yield
    except kind as error:
        raise InvalidInput(f"{subject} {error}".lstrip()) from None


def inputs(table: TextTable, chain: Chain) -> pl.DataFrame:
    """The columns that the rules test, under the rules' names for them."""
    read = {"number": table.numbers, "category": table.categories}
    columns = (read[kind](table.require(name)).alias(name) for name, kind in chain.needs.items())
    return pl.DataFrame([table.rows.alias(""), *columns])  # rules may test no column at all


def examples(table: TextTable, columns: Columns, after: Chain) -> Examples:
    """What the earlier rules predict takes the place of any column of that name."""
    name, given = table.require(columns.target), len(table.rows)
    categories = {table.require(each) for each in columns.categories}
    left_out = {name, *map(table.require, columns.ignore), *map(table.find, after.targets)}
    earlier = {table.find(each): each for each in (*after.needs, *after.targets)}
    with refusals():
        after.admit(earlier.get(name, name))
    table = _labelled(table, name, columns.skip_unlabelled)
    _check_classes(table, name, name in categories)

    fed = after.run(inputs(table, after))[0]
    attributes = [fed[each] for each in after.targets]
    for each in (each for each in table.columns if each not in left_out):
        if each in earlier:
            attributes.append(fed[earlier[each]])
        elif each in categories or not table.is_numeric(each):
            attributes.append(table.categories(each))
        else:
            attributes.append(table.numbers(each, "Correct it, or name the column as a category."))
    if not attributes:
        raise InvalidInput(f'{table.name} has no column to learn "{name}" from.')
    return Examples(pl.DataFrame(attributes), table.categories(name), given - len(table.rows))


def _labelled(table: TextTable, target: str, skip: bool) -> TextTable:
    known = table.categories(target).is_not_null()
    if not (skip or known.all()):
        lacking = table.rows.filter(~known)
        raise InvalidInput(
            f"{table.name}, row {lacking[0]}: {target} is missing. Rows without it: "
            f"{len(lacking):,}. Fill them in, or ask to skip unlabelled rows."
        )
    if known.sum() < FEWEST_ROWS:
        raise InvalidInput(
            f"{table.name} has too few rows with a class: {known.sum()}. "
            f"Rules need at least {FEWEST_ROWS}."
        )
    return table.where(known)


def _check_classes(table: TextTable, target: str, stated: bool) -> None:
    classes, rows = table.categories(target).n_unique(), len(table.rows)
    subject = f'{table.name}: "{target}"'
    if classes == 1:
        raise InvalidInput(f"{subject} has only one class. Rules need two or more to tell apart.")
    if stated or classes <= FEW_CLASSES:
        return
    if classes > min(MOST_NUMERIC_CLASSES, isqrt(rows)) and table.is_numeric(target):
        raise InvalidInput(
            f"{subject} is a number with {classes:,} values, and rules predict classes. "
            "Cut it into ranges or, if each value is a class, name it as a category."
        )
    if classes > rows / 2:
        raise InvalidInput(
            f"{subject} has {classes:,} values in {rows:,} rows, as an id would. "
            "Choose another target or, if each value is a class, name it as a category."
        )
