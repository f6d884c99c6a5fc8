"""From a table of text to the frames that rules are learned from and applied to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import isqrt

import polars as pl

from graph.errors import InvalidInput, OptionNeeded
from graph.files.columns import TextTable
from recommender.rules.errors import ParameterError, RuleError
from recommender.rules.forms.chain import Chain
from recommender.rules.tables.dates import seconds
from recommender.rules.tables.table import Kind, encode

FEWEST_ROWS = 4
FEW_CLASSES, MOST_NUMERIC_CLASSES = 20, 50


@dataclass(frozen=True)
class Columns:
    """What the user says about a table's columns."""

    target: str
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()  # though they hold numbers
    skip_unlabelled: bool = False
    use: Sequence[str] = ()  # though they look like ids


@dataclass(frozen=True)
class Examples:
    attributes: pl.DataFrame
    target: pl.Series
    skipped: int  # rows without a class
    use: Sequence[str] = ()


@contextmanager
def refusals(subject: str = "", kind: type[ValueError] = RuleError) -> Iterator[None]:
    """What the recommender refuses is the caller's to correct."""
    try:
        yield
    except ParameterError as error:
        raise OptionNeeded(str(error), f"Change {{{error.parameter}}}.") from None
    except kind as error:
        raise InvalidInput(f"{subject} {error}".lstrip()) from None


def inputs(table: TextTable, chain: Chain) -> pl.DataFrame:
    """The columns that the rules test, under the rules' names for them."""
    needs = chain.needs
    columns = (_read(table, table.require(n, needs), kind).alias(n) for n, kind in needs.items())
    return pl.DataFrame([table.rows.alias(""), *columns])  # rules may test no column at all


def _read(table: TextTable, name: str, kind: Kind) -> pl.Series:
    if kind == "number":
        return table.numbers(name)
    text = table.categories(name)
    if kind == "category":
        return text.cast(pl.Categorical)
    if (wrong := seconds(text).is_null() & text.is_not_null()).any():
        raise table.fault(name, wrong, "is not a date such as 2025-06-30.")
    return text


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
        elif each in categories:
            attributes.append(_read(table, each, "category"))
        elif not table.is_numeric(each):
            attributes.append(table.categories(each))
        else:
            attributes.append(table.numbers(each, "Correct it, or name the column in {category}."))
    if not attributes:
        raise InvalidInput(f'{table.name} has no column to learn "{name}" from.')
    use = [earlier.get(each, each) for each in map(table.require, columns.use)]
    return Examples(pl.DataFrame(attributes), table.categories(name), given - len(table.rows), use)


def _labelled(table: TextTable, target: str, skip: bool) -> TextTable:
    known = table.categories(target).is_not_null()
    if not (skip or known.all()):
        lacking = table.rows.filter(~known)
        raise OptionNeeded(
            f"{table.name}, row {lacking[0]}: {target} is missing. Rows without it: "
            f"{len(lacking):,}.",
            "Fill them in, or pass {skip_unlabelled=true}.",
        )
    if known.sum() < FEWEST_ROWS:
        raise InvalidInput(
            f"{table.name} has too few rows with a class: {known.sum()}. "
            f"Rules need at least {FEWEST_ROWS}."
        )
    return table.where(known)


def _check_classes(table: TextTable, target: str, stated: bool) -> None:
    column = encode(_read(table, target, "category").to_frame()).columns[target]
    classes, rows = len(column.categories or ()), len(table.rows)
    subject = f'{table.name}: "{target}"'
    if classes == 1:
        raise InvalidInput(f"{subject} has only one class. Rules need two or more to tell apart.")
    if stated or classes <= FEW_CLASSES:
        return
    if classes > min(MOST_NUMERIC_CLASSES, isqrt(rows)) and table.is_numeric(target):
        raise OptionNeeded(
            f"{subject} is a number with {classes:,} values, and rules predict classes.",
            "Cut it into ranges or, if each value is a class, name it in {category}.",
        )
    if classes > rows / 2:
        raise OptionNeeded(
            f"{subject} has {classes:,} values in {rows:,} rows, as an id would.",
            "Choose another target or, if each value is a class, name it in {category}.",
        )
