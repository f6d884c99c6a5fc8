"""A frame of many people's cases as arrays for each, in an order that only the cases decide."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isfinite, nan

import numpy as np
import polars as pl

from recommender.affinity.products import Array
from recommender.context import LOCATION, normal_value
from recommender.rules.rule import CIRCLE, CONTACT, RELATIONSHIP
from recommender.rules.week import DAY, TIME

HALF_LIFE = 180  # days
MOST_KEYS = 24  # of one person's context; the commonest are kept
_ARRAYS = ("label", "count", "weight", "age", "faded", "minute")
_NAMED = (CONTACT, RELATIONSHIP, LOCATION)
_ALIKE = ("time", "local", "activity", "count", LOCATION, "joined", RELATIONSHIP)


@dataclass(frozen=True, slots=True)
class Column:
    """A text attribute. Each case has an index into `values`, or -1 if it is unknown."""

    codes: Array
    values: list[str]


@dataclass(frozen=True, slots=True)
class Cases:
    """One person's cases, oldest first. Contacts are numbered by their first call."""

    activities: list[str]
    texts: dict[str, Column]
    numbers: dict[str, Array]  # NaN if unknown
    labels: Array  # indexes into `activities`
    counts: Array
    weights: Array  # the counts, less what a burst repeats
    ages: Array  # days before the latest case; 0 if undated
    faded: Array  # the weights, halved for every HALF_LIFE of age
    minutes: Array  # of the week; -1 if undated

    def only(self, kept: Array) -> Cases:
        """The other rows stay in place, and count for nothing."""
        return replace(
            self, counts=self.counts * kept, weights=self.weights * kept, faded=self.faded * kept
        )


def each_person(frame: pl.DataFrame, goal: str) -> Iterator[tuple[str, Cases]]:
    if (frame := frame.filter(pl.col("count") > 0)).is_empty():
        return
    rows = _ordered(frame)
    facts = _facts(rows, goal)
    people = rows.group_by("person", maintain_order=True).agg(
        pl.first("user"), pl.col("activity").unique().sort(), pl.len()
    )
    keys = facts.group_by("person", "key", "numeric", maintain_order=True).agg(
        pl.col("text").unique(maintain_order=True), pl.len()
    )
    arrays = [rows[name].to_numpy().copy() for name in _ARRAYS]
    at, codes, numbers = (facts[name].to_numpy() for name in ("row", "code", "number"))
    held = np.bincount(keys["person"].to_numpy(), minlength=len(people))
    spans = zip(keys.iter_rows(), pairwise([0, *keys["len"].cum_sum()]), strict=True)
    first = 0
    for person, user, activities, size in people.iter_rows():
        texts, measures = {}, {}
        for _ in range(held[person]):
            (_, key, numeric, values, _), (start, end) = next(spans)
            filled = np.full(size, nan if numeric else -1)
            filled[at[start:end] - first] = (numbers if numeric else codes)[start:end]
            if numeric:
                measures[key] = filled
            else:
                texts[key] = Column(filled, values)
        own = (array[first : first + size] for array in arrays)
        yield user, Cases(activities, texts, measures, *own)
        first += size


def _ordered(frame: pl.DataFrame) -> pl.DataFrame:
    """Contacts who first call at the same moment are told apart by the rest of their history."""
    local, time, relationship = pl.col("local").dt, pl.col("time"), pl.col(RELATIONSHIP)
    situation = pl.when(time.is_null()).then(pl.struct(LOCATION, "joined").hash())
    burst = pl.col("count").sum().over("user", CONTACT, time.dt.truncate("1h"), situation)
    occasions = pl.when(time.is_null()).then((burst + 1).log(2)).otherwise(burst.sqrt())
    latest = relationship.drop_nulls().last().over("user", CONTACT)
    age = ((time.max().over("user") - time).dt.total_seconds() / 86_400).fill_null(0)
    minute = (local.weekday().cast(pl.Int64) - 1) * DAY + local.hour().cast(pl.Int64) * 60
    return (
        frame.lazy()
        .cast({"count": pl.Int64, "context": pl.List(pl.String)})
        .with_columns(
            pl.col(_NAMED).cast(pl.String).replace("", None), pl.col("context").list.sort()
        )
        .with_columns(joined=pl.col("context").list.join("\n").str.to_lowercase().fill_null(""))
        .with_columns(history=(pl.struct(_ALIKE).hash() // 2**32).sum().over("user", CONTACT))
        .sort("user", *_ALIKE, "history", CONTACT)
        .with_columns(
            relationship=pl.when(pl.col(CONTACT).is_null()).then(relationship).otherwise(latest),
            person=pl.col("user").rle_id(),
            label=pl.col("activity").rank("dense").over("user").cast(pl.Int64) - 1,
            weight=pl.col("count") * occasions / burst,
            age=age,
            minute=(minute + local.minute()).fill_null(-1),
        )
        .with_columns(faded=pl.col("weight") * 0.5 ** (pl.col("age") / HALF_LIFE))
        .with_row_index("row")
        .collect()
    )


def _facts(rows: pl.DataFrame, goal: str) -> pl.DataFrame:
    """A row for each known attribute of each case. A text that occurs once can teach nothing."""
    case = ("person", "row", "count")
    pairs = rows.select(*case, pair="context").explode("pair").drop_nulls("pair")
    parsed = _parsed(pairs["pair"].unique(), {*_NAMED, CIRCLE, TIME, goal})
    context = (
        pairs.join(parsed, "pair", maintain_order="left")
        .unique(["row", "key"], keep="first", maintain_order=True)
        .filter(
            pl.col("number").is_not_null()
            | (pl.col("count").sum().over("person", "key", "text") > 1)
        )
        .with_columns(rarity=-pl.len().over("person", "key").cast(pl.Int64))
        .filter(pl.struct("rarity", "key").rank("dense").over("person") <= MOST_KEYS)
        .drop("pair", "rarity")
    )
    folded = {r: normal_value(RELATIONSHIP, r) for r in rows[RELATIONSHIP].drop_nulls().unique()}
    named = (
        rows.with_columns(pl.col(RELATIONSHIP).replace(folded))
        .unpivot(_NAMED, index=case, variable_name="key", value_name="text")
        .drop_nulls("text")
    )
    column = ("person", "key", "numeric")
    return (
        pl.concat([named, context], how="diagonal")
        .with_columns(pl.col("row").cast(pl.Int64), numeric=pl.col("number").is_not_null())
        .with_columns(code=pl.col("row").min().over(*column, "text"))
        .with_columns(code=pl.col("code").rank("dense").over(column).cast(pl.Int64) - 1)
        .sort(*column, "row")
    )


def _parsed(pairs: pl.Series, taken: set[str]) -> pl.DataFrame:
    found = []
    for pair in pairs:
        key, _, value = pair.partition("=")
        if key and value and key not in taken:
            number = _number(value)
            found.append((pair, key, normal_value(key, value) if number is None else None, number))
    schema = {"pair": pl.String, "key": pl.String, "text": pl.String, "number": pl.Float64}
    return pl.DataFrame(found, schema, orient="row")


def _number(value: str) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if isfinite(number) else None
