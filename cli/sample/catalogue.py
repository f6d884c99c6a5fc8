"""The sample's invented apps."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from random import Random

_SOURCE = tomllib.loads(files(__package__).joinpath("apps.toml").read_text("utf-8"))


@dataclass(frozen=True)
class App:
    id: str
    name: str
    category: str
    description: str
    permissions: tuple[str, ...]
    popularity: int
    hours: tuple[int, ...]


def invent_apps(random: Random) -> list[App]:
    apps = []
    for category, kind in _SOURCE["category"].items():
        for rank, (name, description) in enumerate(kind["apps"].items(), start=1):
            optional = [name for name in kind["optional"] if random.random() < 0.5]
            asked = kind["permissions"] + optional + _SOURCE["extra_permissions"].get(name, [])
            apps.append(
                App(
                    id=_id(name),
                    name=name,
                    category=category,
                    description=description,
                    permissions=tuple(sorted(set(asked))),
                    popularity=1000 * round(random.uniform(700, 1000) / rank**1.2),
                    hours=tuple(kind["hours"]),
                )
            )
    return apps


def app_rows(apps: list[App]) -> list[dict[str, object]]:
    """The apps as an operator would list them, with the gaps that real catalogues have."""
    special = _SOURCE["special"]
    arrivals: list[dict[str, object]] = [
        {"id": _id(name), "name": name, "description": description, "permissions": "INTERNET"}
        for name, description in _SOURCE["new_arrivals"].items()
    ]
    listed: list[dict[str, object]] = [
        {
            "id": app.id,
            "name": app.name,
            "category": None if app.name in special["without_category"] else app.category,
            "description": app.description,
            "permissions": (
                None
                if app.name in special["without_permission_data"]
                else "|".join(app.permissions)
            ),
            "popularity": app.popularity,
            "verdict": "malicious" if app.name in special["malicious"] else None,
            "url": f"https://example.org/apps/{app.id}",
        }
        for app in apps
    ]
    return listed + arrivals


def _id(name: str) -> str:
    return "org.example." + re.sub(r"\W", "", name.lower())
