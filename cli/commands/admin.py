"""Keys, verdicts, people's rights, and the state of the installation."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cli.options import ACTOR, Format, stored_id
from graph.errors import NotFound

app = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
users = typer.Typer(help="Export or erase one person's data.", no_args_is_help=True)
snapshots = typer.Typer(help="List the kept models, or go back one.", no_args_is_help=True)
for name, group in (("keys", keys), ("users", users), ("snapshots", snapshots)):
    app.add_typer(group, name=name)

Id = Annotated[str, Argument(parser=stored_id)]
Count = Annotated[int, Option("-n", min=1, help="How many.")]


@keys.command("create")
def create_key(
    role: Annotated[Literal["admin", "service", "researcher"], Option()],
    name: Annotated[str, Option(help="What it is for.")] = "",
) -> None:
    """Print a new key. It cannot be shown again."""
    from graph.installation import Installation
    from graph.keys import create_key

    with Installation() as site:
        print(create_key(site, role, name, ACTOR)[1])


@keys.command("list")
def list_keys(format: Format = "table") -> None:
    """List the keys that work."""
    import polars as pl

    from cli.output import show
    from graph.installation import Installation
    from graph.keys import list_keys

    with Installation() as site:
        rows = [(key.id, key.role, key.name, key.created) for key in list_keys(site)]
    columns = dict.fromkeys(("id", "role", "name", "created"), pl.String)
    show(pl.DataFrame(rows, columns, orient="row"), format)


@keys.command("revoke")
def revoke_key(id: Annotated[str, Argument(help="The key's id, or the key.")]) -> None:
    """Revoke a key, and the tokens that it issued."""
    from graph.installation import Installation
    from graph.keys import revoke_key

    with Installation() as site:
        revoke_key(site, id, ACTOR)


@app.command()
def verdict(app: Id, verdict: Literal["malicious", "benign", "none"]) -> None:
    """Block an app, allow a high-risk one, or withdraw a verdict."""
    from cli.output import say
    from graph.installation import Installation
    from graph.verdicts import set_verdict

    with Installation() as site:
        set_verdict(site.store, app, verdict, ACTOR)
    say(f"The verdict on {app} is now {verdict}, in {site.store.name}.")


@users.command("export")
def export_user(user: Id) -> None:
    """Print everything that is stored about a person, as JSON."""
    from cli.output import show_json
    from graph.access import personal_data
    from graph.installation import Installation

    with Installation() as site:
        show_json(personal_data(site.store, user))


@users.command("erase")
def erase_users(ids: Annotated[list[str], Argument(parser=stored_id)]) -> None:
    """Erase people for good, and train again to replace the snapshots that hold them."""
    from cli import runs
    from cli.output import say
    from graph.cypher import discard_copy
    from graph.erasure import erase
    from graph.installation import Installation

    with Installation() as site:
        unknown = []
        for id in ids:
            try:
                erase(site, id, ACTOR)
                say(f"Erased {id} from {site.store.name}.")
            except NotFound:
                unknown.append(id)
        if len(unknown) < len(ids):
            discard_copy(site)
            say("Training, to replace the snapshots. If this is interrupted, the next run does it.")
            runs.require_success(runs.train(site))
    if unknown:
        raise NotFound(f"There is no such user: {', '.join(unknown)}.")


@snapshots.command("list")
def list_snapshots(format: Format = "table") -> None:
    """Newest first."""
    from cli.output import show
    from graph.installation import Installation
    from workers.snapshots import history

    with Installation() as site:
        show(site.store.read(history).drop("checksums"), format)


@snapshots.command()
def rollback() -> None:
    """Serve the previous model until the next training."""
    from cli.output import say
    from graph.installation import Installation
    from workers.snapshots import roll_back

    with Installation() as site:
        say(f"Serving {roll_back(site, ACTOR)} until the next training.")


@app.command()
def jobs(n: Count = 20, format: Format = "table") -> None:
    """List jobs, newest first."""
    from cli.output import show
    from graph.installation import Installation
    from workers.queue import read_jobs

    with Installation() as site:
        newest = site.store.read(read_jobs).reverse().head(n)
    show(newest, format, ("name", "state", "attempts", "queued", "finished", "detail"))


@app.command()
def audit_trail(n: Count = 100, format: Format = "table") -> None:
    """List verdicts, keys, erasures and rollbacks, newest first."""
    from cli.output import show
    from graph.audit import trail
    from graph.installation import Installation

    with Installation() as site:
        show(trail(site.store, n), format)


@app.command()
def doctor(format: Format = "table") -> None:
    """Say what is wrong, and how to mend it."""
    import polars as pl

    from cli.output import show
    from graph.installation import Installation
    from workers.doctor import examine

    with Installation() as site:
        findings = pl.DataFrame(examine(site))
    if format == "table":
        findings = findings.with_columns(pl.concat_str("detail", "remedy", separator=" "))
    show(findings, format, ("check", "status", "detail"))
    raise typer.Exit("error" in findings["status"])
