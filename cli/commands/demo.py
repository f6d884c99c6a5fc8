"""A first look, on generated data that is kept apart from real data."""

import os
import shlex
import tempfile
from pathlib import Path

import typer

from cli.commands.services import Host, Port
from cli.options import ACTOR
from graph.errors import InvalidInput

app = typer.Typer()
_KEY_NAME = "demo"


@app.command()
def demo(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Load a generated sample, train, and serve."""
    from cli import runs, tasks
    from cli.lists import recommendations
    from cli.output import say, show
    from cli.sample import write_fleet, write_sample
    from graph import keys
    from graph.files import read
    from graph.installation import Installation
    from graph.links import create_code
    from server.lists import Paging, Situation
    from server.serving import check_port, serve

    check_port(host, port)
    os.environ["VOUCH_HOME"] = os.environ.get("VOUCH_HOME") or "~/.vouch-demo"
    with Installation() as site:
        marker = site.settings.home / "demo"
        is_demo = marker.exists() and marker.read_text() == site.store.name
        if site.store.head()["changes"] and not is_demo:
            raise InvalidInput(
                f"{site.store.name} holds other data, which the sample must not be mixed with. "
                "Unset the VOUCH_ variables, or set VOUCH_HOME to a new folder."
            )
        site.settings.folder().joinpath("demo").write_text(site.store.name)
        with tempfile.TemporaryDirectory() as folder:
            write_sample(Path(folder))
            tasks.import_readings(site, read([Path(folder)]))
            for step in write_fleet(Path(folder, "fleet")):
                tasks.import_readings(site, read([step]))
        runs.require_success(runs.train(site))
        for old in (key for key in keys.list_keys(site) if key.name == _KEY_NAME):
            keys.revoke_key(site, old.id, ACTOR)
        record, key = keys.create_key(site, "admin", _KEY_NAME, ACTOR)

        say("\nThe sample's people and apps are generated. Here is what Vouch offers alice:\n")
        rows = recommendations(site, ["alice"], Paging(5), Situation())
        show(rows, "table", ("name", "category", "risk", "reason"))
        url = f"http://{host}:{port}"
        print(
            f"\nOpen the console: {url}/login?code={create_code(site.store, record.id)}\n"
            "That link works once. The key below logs in too, and calls the API:\n\n"
            f"  curl -H 'Authorization: Bearer {key}' {url}/v1/users/alice/recommendations\n"
            f"  VOUCH_HOME={shlex.quote(str(site.settings.home))} vouch risk\n\n"
            "Ctrl-C stops the server.",
            flush=True,
        )
        serve(site, host, port, workers=1)
