"""Narrowing what a list may hold: allow and deny lists, and how cautious its reader is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graph.errors import InvalidInput
from graph.files import as_stored
from graph.preferences import Preferences
from recommender.ranking.query import Ints, Shelf
from recommender.risk.catalogue import ACCESS
from server.live.stage import Stage

MAX_NAMED = 500  # apps in one request; a longer list is stored under a name
_USUAL = Preferences()


@dataclass(frozen=True, slots=True)
class Limits:
    allow: tuple[str, ...] | None = None
    deny: tuple[str, ...] = ()
    allow_list: tuple[str, ...] = ()
    deny_list: tuple[str, ...] = ()
    caution: str | None = None  # in place of the person's own
    rule_out: tuple[str, ...] = ()  # beside the person's own


NO_LIMITS = Limits()


def narrowed(stage: Stage, limits: Limits, user: str | None) -> Shelf:
    """Never wider than the safety gate's shelf: an allow list brings no withheld app back."""
    own = _USUAL if user is None else stage.preferences.get(user, _USUAL)
    catalogue = stage.catalogue
    if limits is NO_LIMITS and own is _USUAL:
        return catalogue.shelf
    ruled_out = (*own.ruled_out, *kinds_of_access(limits.rule_out))
    shelf = catalogue.shelf_for(Preferences(limits.caution or own.caution, ruled_out))
    allowed = shelf.allowed.copy()
    if limits.allow is not None or limits.allow_list:
        named = np.zeros_like(allowed)
        named[_members(stage, limits.allow or (), limits.allow_list)] = True
        allowed &= named
    allowed[_members(stage, limits.deny, limits.deny_list)] = False
    return Shelf(allowed, shelf.risk)


def app_ids(stage: Stage, given: Iterable[str]) -> list[str]:
    """Each value is an app's id, or else several, joined by commas or `|`."""
    index = stage.snapshot.model.app_index if stage.snapshot else {}
    ids: list[str] = []
    for text in map(as_stored, given):
        ids += [text] if text in index else map(as_stored, text.replace("|", ",").split(","))
    if len(ids) > MAX_NAMED:
        raise InvalidInput(f"Name at most {MAX_NAMED} apps. Store a longer list under a name.")
    return [id for id in ids if id]


def kinds_of_access(given: Iterable[str]) -> list[str]:
    """A misspelt kind would rule out nothing, and nobody would notice."""
    kinds = [k.strip().lower() for text in given for k in text.replace("|", ",").split(",")]
    if unknown := sorted({*kinds} - {*ACCESS, "", "none"}):
        raise InvalidInput(
            f'rule_out: "{unknown[0][:40]}" is not a kind of access. They are: {", ".join(ACCESS)}.'
        )
    return [kind for kind in kinds if kind in ACCESS]


def _members(stage: Stage, ids: Iterable[str], names: Iterable[str]) -> Ints:
    members = [stage.catalogue.positions(app_ids(stage, ids))]
    for name in map(as_stored, names):
        if name not in stage.app_lists:
            raise InvalidInput(f'There is no list of apps named "{name[:256]}".')
        members.append(stage.app_lists[name])
    return np.concatenate(members)
