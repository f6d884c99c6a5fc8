"""A table's class association rules."""

from typing import Any

import polars as pl

from graph.errors import OptionNeeded
from recommender.rules.associations import associations
from recommender.rules.errors import RuleError
from recommender.rules.mining import check_thresholds
from recommender.rules.tables.screening import screened
from recommender.rules.tables.table import Table, encode
from workers.toolkit.frames import Examples, refusals
from workers.toolkit.reports import rule_rows

_SOUND: dict[str, Any] = {"support": 1, "confidence": 1, "longest": 1}


def mine(examples: Examples, **options: Any) -> tuple[pl.DataFrame, str, list[str]]:
    """The rules, why there are none if so, and the columns left out. Options are the miner's."""
    given, target = encode(examples.attributes), examples.target
    classes = encode(target.cast(pl.Categorical).to_frame()).columns
    for name in ("support", "confidence", "longest"):
        try:
            check_thresholds(**_SOUND | {name: options[name]})
        except RuleError as error:
            raise OptionNeeded(str(error), f"Change {{{name}}}.") from None
    with refusals():
        usable = screened(given, classes[target.name].values, examples.use)[0].columns
        table = Table({**usable, **classes}, given.height)
        rules, why = associations(table, target.name, **options)
    return rule_rows(rules), why, sorted(given.columns.keys() - usable.keys())
