"""Contributions, and the words for them that the person holding the phone reads."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from recommender.context import LOCATION
from recommender.ranking.query import Explanation, Ranked, Shelf
from recommender.ranking.tables import Names, Tables, find

NOTABLE = 0.05  # log-odds below which a contribution is not worth a reason
DECISIVE = 0.5  # and above which a habit is the first one


class Standing(IntEnum):
    LISTED = 0
    USED = 1
    DOWNLOADED = 2
    POPULAR = 3


_STANDINGS = ("More from the catalogue", "Used by other people", "Widely downloaded", "Popular")
_CONTACTS = "Used in your circle of contacts"
_SEGMENT = "Used by people with tastes like yours"
_CATEGORY = (
    "You use {} apps",
    "{} apps are used at places you visit",
    "{} apps are used in your circle of contacts",
)
_CLOCK = {
    ("daypart", "night"): "Often used at night",
    ("daypart", "morning"): "Often used in the morning",
    ("daypart", "afternoon"): "Often used in the afternoon",
    ("daypart", "evening"): "Often used in the evening",
    ("day", "weekday"): "Often used on weekdays",
    ("day", "weekend"): "Often used at weekends",
}


class Explainer:
    """Personal reasons come first, by strength. Popularity, true for everybody, comes last."""

    def __init__(self, tables: Tables, names: Names) -> None:
        self._tables = tables
        self._names = names
        self._categories = [
            form.format(name.rpartition(" > ")[2])
            for name in names.categories
            for form in _CATEGORY
        ]
        self._places = [
            f"Popular around {name}" if name else "Popular around a place you visit"
            for name in names.place_names
        ] + ["Used by people in your area"]  # where it stands out at none of their places

    def explain(self, ranked: Ranked, positions: Sequence[int], shelf: Shelf) -> list[Explanation]:
        tables, allowed, popular = self._tables, shelf.allowed.data, int(Standing.POPULAR)
        at = list(positions)
        slots, apps = ranked.slots.take(at), ranked.apps.take(at)
        rows = zip(
            apps.tolist(),
            tables.parts.take(slots, axis=0).tolist(),
            tables.causes.take(slots, axis=0).tolist(),
            tables.standing.take(apps).tolist(),
            ranked.scores.take(at).tolist(),
            ranked.bases.take(at).tolist(),
            _boosted(ranked, at) if ranked.boosts else [()] * len(at),
            strict=True,
        )
        explanations = []
        for app, parts, causes, standing, score, base, boosts in rows:
            similar, contacts, places, categories, segment, text = parts
            first, second, place, category, described = causes
            contributions = {
                "similar_apps": similar,
                "contacts": contacts,
                "places": places,
                "categories": categories,
                "popularity": base - similar - contacts - places - categories - segment - text,
            }
            said = []
            if similar > NOTABLE:
                said.append((similar, self._used_with(first, second, allowed)))
            if contacts > NOTABLE:
                said.append((contacts, _CONTACTS))
            if places > NOTABLE:
                said.append((places, self._places[place]))
            if categories > NOTABLE:
                said.append((categories, self._categories[category]))
            if segment:
                contributions["segment"] = segment
                if segment > NOTABLE:
                    said.append((segment, _SEGMENT))
            if text:
                contributions["text"] = text
                if text > NOTABLE:
                    said.append((text, self._cause("text", described, app, allowed)))
            for name, amount, cause, when in boosts:
                contributions[name] = contributions.get(name, 0.0) + amount
                base += amount
                if amount > NOTABLE and name == "habit":
                    weight = np.inf if amount > DECISIVE else amount
                    said.append((weight, self._habit(cause, app, when, allowed)))
                elif amount > NOTABLE:
                    said.append((amount, self._cause(name, cause, app, allowed)))
            contributions["risk"] = score - base
            said.sort(reverse=True)
            reasons = [words for _, words in said[:3]]
            if not reasons or (
                len(reasons) < 3 and standing == popular and contributions["popularity"] > 0
            ):
                reasons.append(_STANDINGS[standing])
            explanations.append(Explanation(contributions, reasons))
        return explanations

    def _used_with(self, first: int, second: int, allowed: memoryview) -> str:
        names = self._names.app_names
        if second >= 0 and allowed[second]:
            if allowed[first]:
                return f"Often used with {names[first]} and {names[second]}"
            return f"Often used with {names[second]}"
        if first >= 0 and allowed[first]:
            return f"Often used with {names[first]}"
        return "Often used with apps like yours"

    def _habit(self, used: int, listed: int, when: str, allowed: memoryview) -> str:
        if used == listed:
            return f"Your rules call for it {when}"
        app = f"{self._names.app_names[used]}, which" if allowed[used] else "an app that"
        return f"Goes with {app} you use {when}"

    def _cause(self, name: str, cause: int, listed: int, allowed: memoryview) -> str:
        names = self._names
        if name == "categories":
            shared = np.intersect1d(self._tables.categories[cause], self._tables.categories[listed])
            return f"Also in {names.categories[shared[-1]]}"
        if name == "similar_apps":
            return f"Often used with {names.app_names[cause] if allowed[cause] else 'this app'}"
        if name == "text":
            app = names.app_names[cause] if allowed[cause] else "a related app"
            return f"Described much like {app}"
        if name == "trend":
            if cause == len(names.place_names):
                return "Trending this week"
            return f"Trending around {names.place_names[cause] or 'here'}"
        if name == "recent":
            app = f"{names.app_names[cause]}, which" if allowed[cause] else "an app that"
            return f"Goes with {app} you recently took up"
        key, value = names.contexts[cause]
        if key == LOCATION:
            return f"Popular around {names.place_names[cause] or 'here'}"
        return _CLOCK.get((key, value), f"Often used when {key} is {value}")


def _boosted(ranked: Ranked, at: list[int]) -> Sequence[Sequence[tuple[str, float, int, str]]]:
    """For each position, the name, amount, cause and `when` of its boosts."""
    found: list[list[tuple[str, float, int, str]]] = [[] for _ in at]
    for name, apps, amounts, causes, when in ranked.boosts:
        entries = find(apps, ranked.apps.take(at)).tolist()
        for row, entry in zip(found, entries, strict=True):
            if entry >= 0:
                row.append((name, amounts.item(entry), causes.item(entry), when))
    return found
