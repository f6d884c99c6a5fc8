from dataclasses import asdict
from typing import Any

from apiflask import APIBlueprint
from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from graph.errors import Unavailable
from server import metrics, schemas
from server.access import ANYONE, KEYS, allow, follower, reachable
from server.reports.overview import overview
from workers.doctor import examine

blueprint = APIBlueprint("health", __name__)
_TEXT: dict[str, Any] = {"type": "string"}


@blueprint.get("/healthz")
@allow(ANYONE)
@blueprint.output(schemas.Health)
def alive() -> dict[str, Any]:
    """Whether the process is up"""
    return {"status": "ok"}


@blueprint.get("/readyz")
@allow(ANYONE)
@blueprint.output(schemas.Health)
def ready() -> dict[str, Any]:
    """Whether it should be sent requests"""
    live = follower()
    # Anyone may ask, so the answer names no host or path.
    if live.silence > live.site.settings.cut_off_seconds:
        raise Unavailable("The server is cut off from the graph. Its log has the cause.")
    snapshot = live.stage.snapshot
    if snapshot is None and live.snapshot_fault:
        raise Unavailable("No snapshot can be loaded. The server's log has the cause.")
    return {"status": "ok", "snapshot": snapshot and snapshot.id}


@blueprint.get("/metrics")
@allow(*KEYS)
@blueprint.output(_TEXT, content_type="text/plain")
def prometheus() -> Response:
    """Prometheus metrics"""
    return Response(metrics.exposition(follower()), content_type=CONTENT_TYPE_LATEST)


@blueprint.get("/v1/overview")
@allow(*KEYS)
def summary() -> dict[str, Any]:
    """What is in the graph, how fresh the model is, and what needs attention"""
    return overview(reachable())


@blueprint.get("/v1/doctor")
@allow("admin")
@blueprint.output(schemas.Findings)
def doctor() -> dict[str, Any]:
    """What is wrong, and how to mend it"""
    return {"items": [asdict(finding) for finding in examine(follower().site)]}
