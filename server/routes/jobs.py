from collections.abc import Collection
from contextlib import suppress
from typing import Any

from apiflask import APIBlueprint

from graph.errors import NotFound, Unavailable
from graph.installation import Installation
from server import schemas
from server.access import allow, caller, reachable
from workers import snapshots
from workers.dispatch import wake_workers
from workers.queue import JOBS, read_jobs, request_run

blueprint = APIBlueprint("jobs", __name__, url_prefix="/v1")


@blueprint.get("/jobs")
@allow("admin", "service")
@blueprint.input(schemas.Window, location="query", arg_name="query")
@blueprint.output(schemas.Jobs)
def jobs(query: schemas.Window) -> dict[str, Any]:
    """Jobs, newest first"""
    newest = reachable().site.store.read(read_jobs).reverse()
    return {"items": newest.slice(query.offset, query.n).to_dicts()}


@blueprint.get("/jobs/<id:id>")
@allow("admin", "service")
@blueprint.output(schemas.Job)
def job(id: str) -> dict[str, Any]:
    """One job"""
    for found in reachable().site.store.read(read_jobs).filter(id=id).to_dicts():
        return found
    raise NotFound("There is no such job.")


@blueprint.post("/jobs")
@allow("admin")
@blueprint.input(schemas.Training, location="query", arg_name="query")
@blueprint.output(schemas.Jobs, status_code=202)
def train(query: schemas.Training) -> dict[str, Any]:
    """Queue every job"""
    return queued_jobs(JOBS, forced=query.force)


@blueprint.get("/snapshots")
@allow("admin")
@blueprint.output(schemas.Snapshots)
def history() -> dict[str, Any]:
    """The models that are kept, newest first"""
    return {"items": reachable().site.store.read(snapshots.history).to_dicts()}


@blueprint.post("/snapshots/rollback")
@allow("admin")
@blueprint.output(schemas.Snapshots)
def rollback() -> dict[str, Any]:
    """Serve the previous model until the next training"""
    live = reachable()
    snapshots.roll_back(live.site, caller().actor)
    live.load()
    return {"items": live.site.store.read(snapshots.history).to_dicts()}


def queued_jobs(names: Collection[str], *, forced: bool = False) -> dict[str, Any]:
    site = reachable().site
    run = start_training(site, names, forced=forced)
    return {"items": site.store.read(read_jobs).filter(run=run).to_dicts()}


def start_training(
    site: Installation, names: Collection[str] = JOBS, *, forced: bool = False
) -> str:
    run = request_run(site.store, names, forced=forced)
    if site.settings.redis_url:
        with suppress(Unavailable):  # beat's next tick starts it
            wake_workers(site.settings)
    return run
