from apiflask import APIBlueprint
from flask import current_app

from server import metrics, schemas
from server.access import allow, caller, reachable

blueprint = APIBlueprint("events", __name__, url_prefix="/v1/events")


@blueprint.post("")
@allow("admin", "service", "token")
@blueprint.input(schemas.Events, arg_name="body")
@blueprint.output(schemas.Stored)
def post(body: schemas.Events) -> dict[str, int]:
    """Store events durably, all or none

    A repeated `id` counts once, so give each event one and retry freely.
    """
    live = reachable()
    events = [{**(event.model_extra or {}), **event.__dict__} for event in body.events]
    stored = current_app.extensions["intake"].store(events, only_for=caller().user)
    metrics.EVENTS.inc(stored)
    live.after_write()
    return {"stored": stored, "ignored": len(events) - stored}
