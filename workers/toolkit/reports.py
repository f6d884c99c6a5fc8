"""Rules as rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from recommender.rules.conditions import Among
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.form import Model, members
from recommender.rules.forms.ranks import rank_attributes, rank_rules
from recommender.rules.forms.shapes import Shape, written_as
from recommender.rules.rule import Condition, Rule
from workers.toolkit.frames import refusals

_LISTED = 8  # categories of one condition, in a rule that is printed for reading
_RULES = {
    "rule": pl.String,
    "prediction": pl.String,
    "confidence": pl.Float64,
    "support": pl.Float64,
    "hits": pl.Int64,
    "cases": pl.Int64,
}


def abridged(rule: Rule) -> Rule:
    """For display only: a long list of categories ends in a count."""

    def cut(c: Condition) -> Condition:
        if not isinstance(c, Among) or len(c.values) <= _LISTED + 1:
            return c
        return replace(c, values=(*c.values[:_LISTED], f"… {len(c.values) - _LISTED} more"))

    return replace(rule, conditions=tuple(map(cut, rule.conditions)))


def rule_rows(rules: Iterable[Rule]) -> pl.DataFrame:
    rows = [(str(r), r.value, r.confidence, r.support, r.hits, r.cases) for r in rules]
    return pl.DataFrame(rows, _RULES, orient="row")


def model_rows(model: Model, brief: bool = False) -> pl.DataFrame:
    """Each member's rules in order, then its default, which has no number or rank."""
    ranks = {position: rank for rank, position in enumerate(rank_rules(model.rules), 1)}
    places: list[tuple[Any, ...]] = []
    start = 0
    for member, each in enumerate(members(model), 1):
        places += [(member, n + 1, ranks[n]) for n in range(start, start + len(each.rules))]
        places.append((member, None, None))
        start += len(each.rules)
    listed = (rule for each in members(model) for rule in (*each.rules, each.default))
    rules = rule_rows(map(abridged, listed) if brief else listed)
    schema = dict.fromkeys(("member", "number", "rank"), pl.Int64)
    return pl.DataFrame(places, schema, orient="row").hstack(rules)


def attribute_rows(model: Model) -> pl.DataFrame:
    schema = {"attribute": pl.String, "weight": pl.Float64, "rules": pl.Int64}
    return pl.DataFrame([*map(tuple, rank_attributes(model.rules))], schema, orient="row")


def written(model: Model, shape: Shape) -> str:
    with refusals():
        return written_as(shape, model)


def described(chain: Chain, shape: Shape) -> dict[str, Any]:
    """The last stage, with those that feed it under `earlier`."""
    *earlier, last = (_stage(model, shape) for model in chain.stages)
    return last | {"earlier": earlier}


def _stage(model: Model, shape: Shape) -> dict[str, Any]:
    return {
        "target": model.target,
        "classes": list(model.classes),
        "logic": model.logic,
        "rules": model_rows(model).to_dicts(),
        "attributes": attribute_rows(model).to_dicts(),
        "text": written(model, shape),
    }
