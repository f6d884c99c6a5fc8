"""A person's rules. Questions are posted, which keeps phone numbers out of URLs and logs."""

from typing import Any

from apiflask import APIBlueprint

from server.access import allow, reachable
from server.habits import answers, edits
from server.habits.facts import activity, at_the_time, stated
from server.habits.listing import contact_list, edited_item, rule_list
from server.habits.rulebook import GOALS, Rulebook, rulebook
from server.schemas import rules as schemas

blueprint = APIBlueprint("rules", __name__, url_prefix="/v1/users/<id:id>/rules")
theirs = allow("admin", "service", "token")


@blueprint.get("")
@theirs
@blueprint.input(schemas.RulesQuery, location="query", arg_name="query")
@blueprint.output(schemas.Rules)
def rules(id: str, query: schemas.RulesQuery) -> dict[str, Any]:
    """A person's own rules, then the learned ones by confidence"""
    return rule_list(_fresh(id), query.subject, query.deleted)


@blueprint.post("")
@theirs
@blueprint.input(schemas.NewRule, arg_name="body")
@blueprint.output(schemas.EditedRule, status_code=201)
def add(id: str, body: schemas.NewRule) -> dict[str, Any]:
    """Add a rule of their own"""
    live = reachable()
    return _edited(id, edits.add_rule(live.site, live.stage.catalogue, id, body.rule))


@blueprint.patch("/<rule:rule>")
@theirs
@blueprint.input(schemas.Change, arg_name="body")
@blueprint.output(schemas.EditedRule)
def change(id: str, rule: str, body: schemas.Change) -> dict[str, Any]:
    """Reword, disable or enable a rule

    A learned rule that is reworded becomes their own, with a new id.
    """
    live = reachable()
    changed = edits.change_rule(live.site, live.stage.catalogue, id, rule, body.rule, body.enabled)
    return _edited(id, changed)


@blueprint.delete("/<rule:rule>")
@theirs
@blueprint.output({}, status_code=204)
def delete(id: str, rule: str) -> str:
    """Delete a rule, which training will not bring back"""
    edits.delete_rule(reachable().site, id, rule)
    reachable().after_write()
    return ""


@blueprint.put("/confidence")
@theirs
@blueprint.input(schemas.Threshold, arg_name="body")
@blueprint.output(schemas.Rules)
def confidence(id: str, body: schemas.Threshold) -> dict[str, Any]:
    """Set the confidence that a habit must reach, and learn their rules again"""
    edits.set_confidence(reachable().site, id, body.confidence)
    reachable().after_write()
    return rule_list(_fresh(id), None)


@blueprint.get("/contacts")
@theirs
@blueprint.output(schemas.Contacts)
def contacts(id: str) -> dict[str, Any]:
    """The contacts that rules name by number"""
    return {"items": contact_list(reachable().site, _fresh(id))}


@blueprint.post("/decision")
@theirs
@blueprint.input(schemas.Question, arg_name="body")
@blueprint.output(schemas.Decision)
def decision(id: str, body: schemas.Question) -> dict[str, Any]:
    """What they would do with a call, or which app they would open

    Without a time, it is now. Sensors and visits fill in what is not given.
    """
    live = reachable()
    book = _kept(id, body)
    facts = at_the_time(live.site, book, body.given())
    return answers.decision(book, live.stage.catalogue, GOALS[body.subject], facts)


@blueprint.post("/apps")
@theirs
@blueprint.input(schemas.AppsQuestion, arg_name="body")
@blueprint.output(schemas.LikelyApps)
def apps(id: str, body: schemas.AppsQuestion) -> dict[str, Any]:
    """Which of their apps they are likeliest to want, now or at another moment"""
    live = reachable()
    book = _kept(id, body)
    facts = at_the_time(live.site, book, body.given())
    return {"items": answers.apps_now(book, live.stage.catalogue, facts, body.n)}


@blueprint.post("/ways")
@theirs
@blueprint.input(schemas.Goal, arg_name="body")
@blueprint.output(schemas.Ways)
def ways(id: str, body: schemas.Goal) -> dict[str, Any]:
    """When their rules would give an activity"""
    live, book, goal = reachable(), _fresh(id), GOALS[body.subject]
    value = activity(live.site, book, live.stage.catalogue, goal, body.activity)
    facts = stated(live.site, book, body.given())
    return {"items": answers.ways(book, live.stage.catalogue, goal, value, facts)}


@blueprint.post("/timetable")
@theirs
@blueprint.input(schemas.Question, arg_name="body")
@blueprint.output(schemas.Timetable)
def timetable(id: str, body: schemas.Question) -> dict[str, Any]:
    """Their week, under the given facts"""
    live, book = reachable(), _fresh(id)
    facts = stated(live.site, book, body.given())
    return {"items": answers.timetable(book, live.stage.catalogue, GOALS[body.subject], facts)}


def _fresh(user: str) -> Rulebook:
    return rulebook(reachable().site, user)


def _kept(user: str, moment: schemas.Moment) -> Rulebook:
    """Another process may just have taken an edit, or a call from a contact who is new."""
    reachable().after_write()
    book, contact = reachable().stage.rulebooks.of(user), (moment.contact or "").strip()
    is_new = contact.startswith("#") and contact[1:] not in map(str, book.contacts)
    return _fresh(user) if is_new else book


def _edited(user: str, rule: str) -> dict[str, Any]:
    reachable().after_write()
    return edited_item(reachable().site, user, rule)
