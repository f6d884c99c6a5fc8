from typing import Any

from server.access import KEYS, allow, follower, reachable
from server.console.pages import render, section
from server.reports.overview import overview
from workers.doctor import examine

blueprint = section("overview")


@blueprint.get("/")
@allow(*KEYS)
def index() -> str:
    live = reachable()
    facts = overview(live)
    snapshot = live.stage.snapshot
    users = snapshot.model.users[:20] if snapshot else []
    someone = next((user for user in users if not live.stage.is_erased(user)), None)
    totals = {
        n: sum(day[n] for day in facts["days"]) for n in ("impressions", "clicks", "installs")
    }
    is_demo = (live.site.settings.home / "demo").exists()
    return render(
        "overview.html",
        **facts,
        is_demo=is_demo,
        someone=someone,
        totals=totals,
        chart=_rates(facts["days"]),
    )


@blueprint.get("/doctor")
@allow("admin")
def doctor() -> str:
    return render("doctor.html", findings=examine(follower().site))


def _rates(days: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "kind": "rates",
        "labels": [f"{day['day'].day} {day['day']:%b}" for day in days],
        "series": [
            {
                "label": f"{name.capitalize()} per impression",
                "colour": colour,
                "data": [
                    day[name] / day["impressions"] if day["impressions"] else None for day in days
                ],
            }
            for name, colour in (("clicks", "similar_apps"), ("installs", "contacts"))
        ],
    }
