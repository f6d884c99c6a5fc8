"""Rules from a table that comes with the request. Nothing is stored."""

from typing import Any

from apiflask import APIBlueprint

from server.access import allow
from server.schemas import rule_tables as shapes
from server.toolkit.running import run_apart

blueprint = APIBlueprint("rule_tables", __name__, url_prefix="/v1/rules")


@blueprint.post("/learn")
@allow("admin", "researcher")
@blueprint.input(shapes.Learning, arg_name="body")
@blueprint.output(shapes.LearnedRules)
def learn(body: shapes.Learning) -> dict[str, Any]:
    """Learn rules that predict one column from the others"""
    return run_apart(body)


@blueprint.post("/mine")
@allow("admin", "researcher")
@blueprint.input(shapes.Mining, arg_name="body")
@blueprint.output(shapes.MinedRules)
def mine(body: shapes.Mining) -> dict[str, Any]:
    """Every frequent, confident rule that no shorter one makes redundant"""
    return run_apart(body)


@blueprint.post("/apply")
@allow("admin", "researcher")
@blueprint.input(shapes.Applying, arg_name="body")
@blueprint.output(shapes.RowPredictions)
def apply(body: shapes.Applying) -> dict[str, Any]:
    """Predict for each row with saved rules"""
    return run_apart(body)
