from flask import Response, request
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from graph.corrections import given, set_labels
from graph.errors import InvalidInput
from graph.verdicts import set_verdict
from server.access import allow, caller, follower, reachable
from server.console.pages import asked, paged, render, section, tell_and_go_back
from server.reports.apps import category_names, selection
from server.schemas import Label

blueprint = section("review")

_QUEUES = {"withheld": "Withheld apps", "uncertain": "Uncertain categories", "judged": "Verdicts"}
_OUTCOMES = {
    "malicious": "{} is blocked, and in no list.",
    "benign": "{} is cleared, for as long as its permissions stay as they are.",
    "none": "{} has no verdict.",
}


class _StoredLabel(BaseModel):
    target: Label
    predicted: bool
    confidence: float = Field(ge=0, le=1)


_LABELS = TypeAdapter(list[_StoredLabel])


@blueprint.get("/review")
@allow("admin")
def index() -> str:
    apps = follower().stage.catalogue.apps
    queue = asked("queue") if asked("queue") in _QUEUES else "withheld"
    return render(
        "review.html",
        queue=queue,
        tabs=[(name, title, selection(apps, name).height) for name, title in _QUEUES.items()],
        pager=paged(selection(apps, queue, asked("search"))),
        categories=category_names(apps),
    )


@blueprint.post("/verdict")
@allow("admin")
def verdict() -> Response:
    live, app, said, seen = reachable(), asked("app"), asked("verdict"), asked("seen")
    if said not in _OUTCOMES:
        raise InvalidInput("Choose a verdict.")
    actor = caller().actor
    before = set_verdict(live.site.store, app, said, actor, seen)
    undo = {"app": app, "verdict": before or "none", "seen": seen}
    return tell_and_go_back(_OUTCOMES[said].format(_changed(app)["name"]), undo=undo)


@blueprint.post("/category")
@allow("admin")
def category() -> Response:
    live, app = reachable(), asked("app")
    try:
        if "labels" in request.form:
            labels = _LABELS.validate_json(request.form["labels"])
        else:
            labels = _LABELS.validate_python(given(asked("category")))
    except ValidationError:
        raise InvalidInput("A category is one name of at most 256 characters, without |.") from None
    before = set_labels(live.site.store, app, _LABELS.dump_python(labels), caller().actor)
    now = _changed(app)
    undo = {"app": app, "labels": _LABELS.dump_json(_LABELS.validate_python(before)).decode()}
    return tell_and_go_back(f"{now['name']} is in {now['category'] or 'no category'}.", undo=undo)


def _changed(app: str) -> dict[str, str]:
    live = follower()
    live.after_write()
    record = live.stage.catalogue.find(app) or {}
    return {"name": record.get("name") or app, "category": record.get("category") or ""}
