"""Saved rules, applied to new rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graph.files.columns import TextTable
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.saving import from_document
from recommender.rules.forms.shapes import Shape
from recommender.rules.rule import Rule
from recommender.rules.tables.table import encode
from workers.toolkit.frames import inputs, refusals
from workers.toolkit.reports import abridged


def opened(document: object, name: str) -> Chain:
    with refusals(name):
        return from_document(document)


def apply(
    chain: Chain, table: TextTable, shape: Shape, keep: Sequence[str] = (), brief: bool = False
) -> tuple[pl.DataFrame, dict[str, int]]:
    """A row out for each row in: the last stage's answer, then the earlier ones' and those kept.

    Also, for each column that has any, how many of its cells hold a category new to the rules.
    """
    kept = [
        table.columns[name].alias(f"input.{name}")
        for name in dict.fromkeys(map(table.require, keep))
    ]
    frame, said = chain.run(inputs(table, chain), shape)
    model, last = chain.stages[-1], said[-1]
    # A default is told by its class, since the members of a committee each have their own.
    defaults = {name: str(Rule((), model.target, name)) for name in model.classes}
    texts = [str(abridged(rule) if brief else rule) for rule in model.rules]
    deciding = zip(last.rule.tolist(), last.classes.tolist(), strict=True)
    return pl.DataFrame(
        [
            table.rows,
            frame[model.target].alias("prediction"),
            pl.Series("confidence", last.confidence),
            pl.Series("rule", [defaults[c] if n < 0 else texts[n] for n, c in deciding], pl.String),
            *(frame[name].alias(f"predicted.{name}") for name in chain.targets[:-1]),
            *kept,
        ]
    ), _unseen(chain, frame)


def _unseen(chain: Chain, frame: pl.DataFrame) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name, seen in (pair for stage in chain.stages for pair in stage.seen.items()):
        column, known = encode(frame, {name: "category"}).columns[name].spelled_as(seen), set(seen)
        new = np.array([*(value not in known for value in column.categories or ()), False])
        if count := int(new[column.values].sum()):
            counts[name] = max(count, counts.get(name, 0))
    return counts
