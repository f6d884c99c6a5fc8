from flask import Response, request

from server.access import allow, caller, reachable
from server.console.pages import paged, render, section, tell_and_go_back
from server.routes.jobs import start_training
from workers import snapshots
from workers.queue import ACTIVE, HELD, last_ended, read_jobs

blueprint = section("jobs")


@blueprint.get("/jobs")
@allow("admin", "service")
def index() -> str:
    jobs, history = reachable().site.store.read(lambda tx: (read_jobs(tx), snapshots.history(tx)))
    return render(
        "jobs.html",
        pager=paged(jobs.reverse(), ("name", "state", "detail")),
        active=jobs.filter(ACTIVE).height,
        held=last_ended(jobs)["detail"].str.starts_with(HELD).any(),
        snapshots=history.to_dicts(),
    )


@blueprint.post("/train")
@allow("admin")
def train() -> Response:
    start_training(reachable().site, forced="force" in request.form)
    return tell_and_go_back("Training is queued. The present model serves until it ends.")


@blueprint.post("/rollback")
@allow("admin")
def rollback() -> Response:
    live = reachable()
    snapshots.roll_back(live.site, caller().actor)
    live.load()
    return tell_and_go_back("The previous model serves, until the next training. Verdicts stand.")
