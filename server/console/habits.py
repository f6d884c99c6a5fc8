"""One person's habits. Every form is posted to the page, so no URL holds a phone number."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import override

from flask import request

from graph.errors import InvalidInput, NotFound
from graph.tables import LEAST_CONFIDENCE
from recommender.rules.expert import respelled
from recommender.rules.rule import APP, Rule
from server.access import allow, reachable
from server.console.habits_week import week
from server.console.habits_what_if import questions, what_if
from server.console.pages import asked, render, section
from server.habits import answers, edits
from server.habits.listing import contact_list, edited_item, rule_list
from server.habits.rulebook import GOALS, Rulebook, Subject, rulebook
from server.live.catalogue import Catalogue
from server.live.follower import Follower

blueprint = section("habits")


@dataclass(frozen=True)
class Notice:
    """Shown by the form that was sent: that of a rule, given by id, or `new` or `threshold`."""

    place: str
    text: str
    fault: bool = False


@blueprint.route("/habits", methods=["GET", "POST"])
@allow("admin", "service")
def index() -> str:
    live, user = reachable(), asked("id")
    subject: Subject = "usage" if asked("for") == "usage" else "calls"
    book, notice, goal = rulebook(live.site, user), None, GOALS[subject]
    if action := request.form.get("do"):  # never from the query, which has no CSRF token
        notice = _attempt(live, user, action)
        book = rulebook(live.site, user)
    book = _with_names(book, live.stage.catalogue)
    rules = rule_list(book, subject, deleted=True)
    active = [book.rules[rule["id"]].rule for rule in rules["items"] if rule["state"] == "active"]
    activities = [*dict.fromkeys(rule.value for rule in active if rule.attribute == goal)]
    wanted = asked("activity") if asked("activity") in activities else next(iter(activities), "")
    contacts = contact_list(live.site, book) if subject == "calls" else []
    answer, facts = what_if(live, book, goal)
    return render(
        "habits.html",
        book=book,
        subject=subject,
        rules=rules,
        notice=notice,
        least=LEAST_CONFIDENCE,
        contacts=contacts,
        questions=questions(live.site, book, goal, active),
        answer=answer,
        week=week(book, live.stage.catalogue, goal, facts),
        activities=activities,
        wanted=wanted,
        ways=answers.ways(book, live.stage.catalogue, goal, wanted, {}) if wanted else [],
        named=book.app_name if goal == APP else str,
        is_withheld=live.stage.catalogue.is_unsafe,
    )


@dataclass(frozen=True)
class NamingBook(Rulebook):
    """Spells apps by name. `as_typed` keeps their ids, since two may share a name."""

    app_name: Callable[[str], str]

    @override
    def text(self, rule: Rule) -> str:
        return super().text(respelled(rule, APP, self.app_name))

    def as_typed(self, id: str) -> str:
        return super().text(self.rules[id].rule)


def _with_names(book: Rulebook, catalogue: Catalogue) -> NamingBook:
    @cache
    def name(id: str) -> str:
        return (catalogue.find(id) or {}).get("name") or id

    return NamingBook(**{f.name: getattr(book, f.name) for f in fields(book)}, app_name=name)


def _attempt(live: Follower, user: str, action: str) -> Notice:
    try:
        notice = _edit(live, user, action)
    except (InvalidInput, NotFound) as error:
        place = {"add": "new", "threshold": "threshold"}.get(action, asked("rule"))
        return Notice(place, str(error), fault=True)
    live.after_write()
    return notice


def _edit(live: Follower, user: str, action: str) -> Notice:
    site, catalogue, id = live.site, live.stage.catalogue, asked("rule")
    match action:
        case "add":
            id = edits.add_rule(site, catalogue, user, request.form.get("new", ""))
            return Notice(
                id, " ".join(["The rule is added.", *edited_item(site, user, id)["doubts"]])
            )
        case "reword":
            id = edits.change_rule(site, catalogue, user, id, request.form.get("text", ""))
            return Notice(
                id, " ".join(["The rule is saved.", *edited_item(site, user, id)["doubts"]])
            )
        case "enable" | "disable":
            edits.change_rule(site, catalogue, user, id, enabled=action == "enable")
            return Notice(id, f"The rule is {action}d.")
        case "delete":
            edits.delete_rule(site, user, id)
            return Notice(id, "The rule is deleted.")
        case "threshold":
            edits.set_confidence(site, user, _share())
            return Notice(action, "Their rules have been learned again.")
    raise InvalidInput("This form is out of date. Reload the page.")


def _share() -> float:
    share = request.form.get("percent", 0.0, type=float) / 100
    if not LEAST_CONFIDENCE <= share <= 1:
        raise InvalidInput(f"Give a percentage from {100 * LEAST_CONFIDENCE:g} to 100.")
    return share
