"""Lists of apps: for people, for nobody in particular, and the operator's own."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cli.options import ACTOR, Format, pairs, stored_id
from graph.errors import NotFound

if TYPE_CHECKING:
    from server.limits import Limits
    from server.lists import Situation

app = typer.Typer()
named = typer.Typer(help="Keep lists of apps to allow or deny by.", no_args_is_help=True)
app.add_typer(named, name="lists")

Name = Annotated[str, Argument(parser=stored_id)]
Count = Annotated[int, Option("-n", min=1, help="Apps in a list.")]
Order = Literal["balanced", "safest"]
Category = Annotated[str | None, Option(help="Only apps of this category.")]
Caution = Annotated[Literal["relaxed", "normal", "strict"] | None, Option(case_sensitive=False)]
RuleOut = Annotated[list[str] | None, Option(metavar="ACCESS", help="Such as location.")]
Allow = Annotated[list[str] | None, Option(metavar="APP", help="List only these.")]
Deny = Annotated[list[str] | None, Option(metavar="APP", help="Leave these out.")]
Location = Annotated[str | None, Option(metavar="ID", help="A place.")]
Stored = Annotated[list[str] | None, Option(metavar="NAME", help="See `vouch lists`.")]
Diversity = Annotated[float, Option(min=0, max=1, help="From 0 to 1: spread the list out.")]


@app.command()
def recommend(
    users: Annotated[list[str] | None, Argument(help="Users' ids.", parser=stored_id)] = None,
    everyone: Annotated[bool, Option("--all", help="Every user, by id.")] = False,
    like: Annotated[
        list[str] | None, Option(metavar="APP", help="For somebody unknown who has these.")
    ] = None,
    n: Count = 10,
    order: Order = "balanced",
    category: Category = None,
    location: Location = None,
    context: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Such as location=gym or time=2026-03-04T08:00."),
    ] = None,
    diversity: Diversity = 0,
    allow: Allow = None,
    deny: Deny = None,
    allow_list: Stored = None,
    deny_list: Stored = None,
    caution: Caution = None,
    rule_out: RuleOut = None,
    format: Format = "table",
) -> None:
    """List apps for people, best first."""
    from cli.lists import anonymous_list, recommendations
    from cli.output import show
    from graph.installation import Installation
    from server.lists import Paging

    if bool(users) + everyone + bool(like) != 1:
        raise typer.BadParameter("Either name users, or pass --all, or pass --like.")
    limits = _limits(allow, deny, allow_list, deny_list, caution, rule_out)
    asked = Paging(n, order=order), _situation(category, location, context, diversity, limits)
    with Installation() as site:
        rows = anonymous_list(site, *asked, like) if like else recommendations(site, users, *asked)
    show(rows, format, ("user", "app", "name", "score", "risk", "reason")[bool(like) :])


@app.command()
def trending(
    n: Count = 10,
    order: Order = "balanced",
    category: Category = None,
    location: Location = None,
    diversity: Diversity = 0,
    allow: Allow = None,
    deny: Deny = None,
    allow_list: Stored = None,
    deny_list: Stored = None,
    caution: Caution = None,
    rule_out: RuleOut = None,
    format: Format = "table",
) -> None:
    """List the apps that people have lately taken up faster than before."""
    from cli.lists import anonymous_list
    from cli.output import show
    from graph.installation import Installation
    from server.lists import Paging

    limits = _limits(allow, deny, allow_list, deny_list, caution, rule_out)
    situation = _situation(category, location, None, diversity, limits)
    with Installation() as site:
        rows = anonymous_list(site, Paging(n, order=order), situation, None)
    show(rows, format, ("app", "name", "category", "risk", "reason"))


@app.command()
def preferences(
    user: Name, caution: Caution = None, rule_out: RuleOut = None, format: Format = "table"
) -> None:
    """Show or set how cautious a person is. `--rule-out` replaces the earlier; `none` clears."""
    import polars as pl

    from cli.output import show
    from graph.installation import Installation
    from graph.preferences import Preferences, preferences, set_preferences
    from graph.schema import USER
    from server.limits import kinds_of_access

    with Installation() as site:
        if not site.store.read(lambda tx: tx.one(USER, user)):
            raise NotFound(f'There is no user "{user}".')
        if caution or rule_out:
            set_preferences(site, user, caution, kinds_of_access(rule_out) if rule_out else None)
        now = site.store.read(lambda tx: preferences(tx, [user])).get(user, Preferences())
    columns = pl.Schema(
        {"user": pl.String(), "caution": pl.String(), "rule_out": pl.List(pl.String)}
    )
    show(pl.DataFrame([(user, now.caution, [*now.ruled_out])], columns, orient="row"), format)


@named.command("set")
def save(
    name: Name,
    apps: Annotated[list[str] | None, Argument(help="Apps' ids.")] = None,
    file: Annotated[
        Path | None, Option(help="A .txt file of ids, or a table with the column id.", exists=True)
    ] = None,
) -> None:
    """Store or replace a list."""
    from cli.lists import ids_in
    from cli.output import say
    from graph.app_lists import save_app_list
    from graph.installation import Installation
    from graph.schema import APP

    if not (apps or file):
        raise typer.BadParameter("Name apps, or pass --file.")
    named = [id for text in apps or () for id in text.split(",")]
    with Installation() as site:
        ids = save_app_list(site.store, name, [*named, *(ids_in(file) if file else ())], ACTOR)
        known = site.store.read(lambda tx: tx.find(APP, "id", ids, ["id"]))["id"]
    say(f'The list "{name}" has {len(ids):,} app{"s" * (len(ids) != 1)}.')
    if unknown := sorted({*ids} - {*known}):
        say(f'Not imported yet: {len(unknown):,} of them, such as "{unknown[0]}".')


@named.command("show")
def show_lists(
    name: Annotated[str | None, Argument(parser=stored_id)] = None, format: Format = "table"
) -> None:
    """Show a list's apps, or every list's size."""
    import polars as pl

    from cli.output import show
    from graph.app_lists import app_list, app_lists
    from graph.installation import Installation

    with Installation() as site:
        if name:
            rows = pl.DataFrame({"app": app_list(site.store, name)}, {"app": pl.String})
        else:
            sizes = [(each, len(apps)) for each, apps in site.store.read(app_lists).items()]
            rows = pl.DataFrame(sizes, {"name": pl.String, "size": pl.Int64}, orient="row")
    show(rows, format)


@named.command("delete")
def delete(name: Name) -> None:
    """Delete a list. Requests that name it will be refused."""
    from graph.app_lists import delete_app_list
    from graph.installation import Installation

    with Installation() as site:
        delete_app_list(site.store, name, ACTOR)


def _limits(
    allow: Allow,
    deny: Deny,
    allow_list: Stored,
    deny_list: Stored,
    caution: Caution,
    rule_out: RuleOut,
) -> Limits:
    from server.limits import NO_LIMITS, Limits

    denied, allowing, denying, barred = (
        tuple(given or ()) for given in (deny, allow_list, deny_list, rule_out)
    )
    limits = Limits(tuple(allow) if allow else None, denied, allowing, denying, caution, barred)
    return NO_LIMITS if limits == NO_LIMITS else limits


def _situation(
    category: str | None,
    location: str | None,
    context: list[str] | None,
    diversity: float,
    limits: Limits,
) -> Situation:
    from server.lists import Situation

    given = {key.lower(): value for key, value in pairs("--context", context).items()}
    given |= {"location": location} if location else {}
    return Situation(category, given.pop("time", None), given, diversity, limits)
