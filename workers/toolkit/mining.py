"""A table's class association rules."""

from typing import Any

import polars as pl

from recommender.rules.associations import associations
from recommender.rules.tables.table import encode
from workers.toolkit.frames import Examples, refusals
from workers.toolkit.reports import rule_rows


def mine(examples: Examples, **options: Any) -> tuple[pl.DataFrame, str]:
    """The rules, and why there are none if so. The options are those of the miner."""
    table = encode(examples.attributes.hstack([examples.target]))
    with refusals():
        rules, why = associations(table, examples.target.name, **options)
    return rule_rows(rules), why
