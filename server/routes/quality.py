from typing import Any

from apiflask import APIBlueprint

from graph.errors import NotFound
from server import schemas
from server.access import KEYS, allow, reachable
from server.reports import quality
from server.routes.jobs import queued_jobs
from server.schemas.quality import Evaluation, Segments
from workers.queue import EVALUATING

blueprint = APIBlueprint("quality", __name__, url_prefix="/v1")


@blueprint.get("/evaluation")
@allow(*KEYS)
@blueprint.output(Evaluation)
def evaluation() -> dict[str, Any]:
    """The latest comparison of Vouch with baselines, on this installation's data"""
    if report := quality.evaluation(reachable().site.store):
        return report
    raise NotFound("Nothing has been evaluated yet. POST to this route, or run `vouch evaluate`.")


@blueprint.post("/evaluation")
@allow("admin")
@blueprint.output(schemas.Jobs, status_code=202)
def evaluate() -> dict[str, Any]:
    """Queue a new one"""
    return queued_jobs([EVALUATING])


@blueprint.get("/segments")
@allow(*KEYS)
@blueprint.output(Segments)
def segments() -> dict[str, Any]:
    """Groups of people who use apps alike, the largest first"""
    return {"items": quality.segments(reachable().site.store).to_dicts()}
