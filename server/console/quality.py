from typing import Any

from flask import Response

from server.access import KEYS, allow, reachable
from server.console.pages import go_back, render, section
from server.reports import quality
from server.routes.jobs import start_training
from workers.queue import EVALUATING, read_jobs

blueprint = section("quality")

_COLOURS = {"Vouch": "similar_apps", "popular": "popularity"}


@blueprint.get("/quality")
@allow(*KEYS)
def index() -> str:
    store = reachable().site.store
    report = quality.evaluation(store)
    growth = report["growth"] if report else []
    groups = dict.fromkeys(row["group"] for row in growth)
    return render(
        "quality.html",
        report=report,
        job=next(iter(store.read(read_jobs).filter(name=EVALUATING).tail(1).to_dicts()), None),
        charts={
            group: _chart([row for row in growth if row["group"] == group]) for group in groups
        },
        segments=quality.segments(store).to_dicts(),
    )


@blueprint.post("/evaluate")
@allow("admin")
def evaluate() -> Response:
    start_training(reachable().site, [EVALUATING])
    return go_back()


def _chart(rows: list[dict[str, Any]]) -> dict[str, Any]:
    def line(method: str, end: str) -> list[float]:
        return [row["ndcg"][end] for row in rows if row["method"] == method]

    return {
        "kind": "growth",
        "labels": [f"{row['pairs']:,}" for row in rows if row["method"] == "Vouch"],
        "series": [
            {
                "label": method,
                "colour": colour,
                "data": line(method, "value"),
                "band": [line(method, "low"), line(method, "high")],
            }
            for method, colour in _COLOURS.items()
        ],
    }
