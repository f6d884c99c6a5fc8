from flask import Response, request
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from graph.corrections import given, set_labels
from graph.errors import InvalidInput
from graph.verdicts import set_verdict, state_of
from server.access import allow, caller, reachable
from server.console.pages import asked, paged, render, section, tell_and_go_back
from server.reports.apps import category_names, described
from server.reports.review import lapsed_apps, recent_updates, selection
from server.schemas import Label

blueprint = section("review")

_QUEUES = {
    "withheld": "Withheld apps",
    "lapsed": "Lapsed verdicts",
    "uncertain": "Uncertain categories",
    "judged": "Verdicts",
}
_OUTCOMES = {
    "malicious": "{} is blocked, and in no list.",
    "benign": "{} is allowed, for as long as its permissions stay as they are.",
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
    live = reachable()
    apps = live.stage.catalogue.apps
    queue = asked("queue") if asked("queue") in _QUEUES else "withheld"
    pager = paged(selection(live, queue, asked("search")))
    return render(
        "review.html",
        queue=queue,
        tabs=[(name, title, selection(live, name).height) for name, title in _QUEUES.items()],
        pager=pager,
        lapsed=lapsed_apps(live.site.store),
        updates=recent_updates(live.site.store, [app["id"] for app in pager.rows]),
        categories=category_names(apps),
        unscored=apps.filter(withheld="unscored").height,
    )


@blueprint.post("/verdict")
@allow("admin")
def verdict() -> Response:
    live, app, said = reachable(), asked("app"), asked("verdict")
    if said not in _OUTCOMES:
        raise InvalidInput("Choose a verdict.")
    before = set_verdict(live.site.store, app, said, caller().actor, asked("seen"))
    live.after_write()
    now = described(live, app)
    undo = {"app": app, "verdict": before or "none", "seen": state_of(now)}
    return tell_and_go_back(_OUTCOMES[said].format(now["name"][:120]), undo=undo)


@blueprint.post("/category")
@allow("admin")
def category() -> Response:
    live, app = reachable(), asked("app")
    try:
        if "labels" in request.form:
            labels = _LABELS.validate_json(request.form["labels"])
        else:
            names = dict.fromkeys(name.strip() for name in asked("category").split("|"))
            labels = _LABELS.validate_python(given(*names))
    except ValidationError:
        raise InvalidInput("Give a category of 1 to 256 characters, or several with |.") from None
    before = set_labels(live.site.store, app, _LABELS.dump_python(labels), caller().actor)
    live.after_write()
    now = described(live, app)
    undo = {"app": app, "labels": _LABELS.dump_json(_LABELS.validate_python(before)).decode()}
    categories = ", ".join(now.get("categories", ())) or "no category"
    return tell_and_go_back(f"{now['name'][:120]} is in {categories}.", undo=undo)
