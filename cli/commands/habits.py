"""People's own rules: reading and changing them, and deciding with them."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import Format, pairs, stored_id

app = Typer()

Subject = Literal["calls", "usage"]
User = Annotated[str, Argument(parser=stored_id)]
RuleId = Annotated[str, Argument(metavar="ID", help="As `vouch rules list` shows it.")]
Wording = Annotated[
    str, Argument(help='Such as "IF time is Tue 17:30-18:45 THEN outcome is rejected".')
]
For = Annotated[Subject, Option("--for", case_sensitive=False, help="Outcomes, or apps.")]
Context = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help='Such as "time=Tue 17:45", contact=#3 or location=office.'),
]


@app.command("list")
def list_(
    user: User,
    subject: Annotated[Subject | None, Option("--for", case_sensitive=False)] = None,
    deleted: Annotated[bool, Option("--deleted", help="Also those that were deleted.")] = False,
    format: Format = "table",
) -> None:
    """List a person's own rules, then the learned ones by confidence."""
    from cli.habits import opened, show_rules
    from server.habits.listing import rule_list

    with opened(user) as (_, book):
        show_rules(rule_list(book, subject, deleted), format)


@app.command()
def contacts(user: User, format: Format = "table") -> None:
    """List the contacts that a person's rules name by number."""
    from cli.habits import CONTACTS, opened, show_items
    from server.habits.listing import contact_list

    with opened(user) as (site, book):
        show_items(contact_list(site, book), CONTACTS, format)


@app.command()
def add(user: User, rule: Wording, format: Format = "table") -> None:
    """Add a rule of a person's own."""
    from cli.habits import catalogue, opened, show_rule
    from server.habits.edits import add_rule

    with opened(user) as (site, _):
        show_rule(site, user, add_rule(site, catalogue(site), user, rule), format)


@app.command()
def edit(user: User, id: RuleId, rule: Wording, format: Format = "table") -> None:
    """Reword a rule. A learned one becomes the person's own."""
    _change(user, id, rule, None, format)


@app.command()
def disable(user: User, id: RuleId, format: Format = "table") -> None:
    """Switch a rule off."""
    _change(user, id, None, False, format)


@app.command()
def enable(user: User, id: RuleId, format: Format = "table") -> None:
    """Switch a disabled or deleted rule on again."""
    _change(user, id, None, True, format)


@app.command()
def delete(user: User, id: RuleId) -> None:
    """Delete a rule. Training will not bring it back."""
    from cli.habits import opened
    from server.habits.edits import delete_rule

    with opened(user) as (site, _):
        delete_rule(site, user, id)


@app.command()
def confidence(
    user: User,
    confidence: Annotated[float, Argument(help="From 0.5 to 1. By default it is 0.8.")],
    format: Format = "table",
) -> None:
    """Set the confidence that a person's habits must reach, and learn their rules again."""
    from cli.habits import opened, show_rules
    from server.habits.edits import set_confidence
    from server.habits.listing import rule_list
    from server.habits.rulebook import rulebook

    with opened(user) as (site, _):
        set_confidence(site, user, confidence)
        show_rules(rule_list(rulebook(site, user), None), format)


@app.command()
def decide(
    user: User, subject: For = "calls", context: Context = None, format: Format = "table"
) -> None:
    """Say what a person would do, and show the reasoning. Without a time, it is now."""
    from cli.habits import catalogue, opened, show_decision
    from server.habits.answers import decision
    from server.habits.facts import at_the_time
    from server.habits.rulebook import GOALS

    with opened(user) as (site, book):
        facts = at_the_time(site, book, pairs("--context", context))
        show_decision(decision(book, catalogue(site), GOALS[subject], facts), format)


@app.command()
def apps(
    user: User,
    n: Annotated[int, Option("-n", min=1)] = 5,
    context: Context = None,
    format: Format = "table",
) -> None:
    """List which of their apps a person is likeliest to want. Without a time, it is now."""
    from cli.habits import APPS, catalogue, opened, show_items
    from server.habits.answers import apps_now
    from server.habits.facts import at_the_time

    with opened(user) as (site, book):
        facts = at_the_time(site, book, pairs("--context", context))
        show_items(apps_now(book, catalogue(site), facts, n), APPS, format)


@app.command()
def when(
    user: User,
    wanted: Annotated[str, Argument(metavar="ACTIVITY", help="Such as rejected, or an app.")],
    subject: For = "calls",
    context: Context = None,
    format: Format = "table",
) -> None:
    """Say when a person's rules would give an activity."""
    from cli.habits import catalogue, opened, show_ways
    from cli.output import say
    from server.habits.answers import ways
    from server.habits.facts import activity, stated
    from server.habits.rulebook import GOALS

    with opened(user) as (site, book):
        goal, facts = GOALS[subject], stated(site, book, pairs("--context", context))
        apps = catalogue(site)
        found = ways(book, apps, goal, activity(site, book, apps, goal, wanted), facts)
    if not found:
        say(f"No rule of theirs gives that{' under those facts' * bool(facts)}.")
    show_ways(found, format)


@app.command()
def timetable(
    user: User, subject: For = "calls", context: Context = None, format: Format = "table"
) -> None:
    """Show a person's week, cut where their rules begin and end."""
    from cli.habits import STRETCHES, catalogue, opened, show_items
    from server.habits.answers import timetable
    from server.habits.facts import stated
    from server.habits.rulebook import GOALS

    with opened(user) as (site, book):
        facts = stated(site, book, pairs("--context", context))
        week = timetable(book, catalogue(site), GOALS[subject], facts)
    show_items(week, STRETCHES, format)


@app.command()
def predict(
    file: Annotated[Path, Argument(help="Rows as in calls or usage, without the answer.")],
    subject: For,
    renames: Annotated[
        list[str] | None, Option("--map", metavar="FILE_COLUMN=TABLE_COLUMN", help="Repeatable.")
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For dates such as 03/04/2026.")
    ] = None,
    encoding: Annotated[str, Option(help="Of a text file.")] = "utf-8",
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    format: Format = "table",
) -> None:
    """Decide for each row of a table: a user, and any of time, contact, location and context."""
    from cli.habits import show_predictions
    from graph.files import ReadOptions, read_as
    from graph.files.options import parse_renames
    from server.habits.predictions import QUESTIONS

    options = ReadOptions(parse_renames(renames or ()), date_order, None, encoding, sheet)
    show_predictions(subject, read_as(file, QUESTIONS[subject], options), format)


def _change(user: str, id: str, rule: str | None, enabled: bool | None, format: str) -> None:
    from cli.habits import catalogue, opened, show_rule
    from server.habits.edits import change_rule

    with opened(user) as (site, _):
        show_rule(site, user, change_rule(site, catalogue(site), user, id, rule, enabled), format)
