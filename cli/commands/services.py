"""The processes that keep running."""

import os
from typing import Annotated, Literal

import typer
from typer import Option

from graph.errors import Unavailable

app = typer.Typer()

Host = Annotated[str, Option(envvar="VOUCH_HTTP_HOST", help="0.0.0.0 admits other machines.")]
Port = Annotated[int, Option(envvar="VOUCH_HTTP_PORT", min=1, max=65535)]


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[
        int,
        Option(
            envvar="VOUCH_HTTP_WORKERS",
            min=1,
            help="Processes.",
            show_default="one a core, up to 8",
        ),
    ] = min(os.process_cpu_count() or 1, 8),
) -> None:
    """Serve the HTTP API. Without Redis, it also trains on schedule."""
    from graph.installation import Installation
    from server.serving import serve

    with Installation() as site:
        serve(site, host, port, workers)


@app.command()
def worker() -> None:
    """Run a Celery worker, which takes one job at a time."""
    from graph.settings import Settings
    from workers.services import run_worker

    run_worker(Settings.from_environment())


@app.command()
def beat() -> None:
    """Run Celery's beat, which has the workers train on schedule."""
    from graph.settings import Settings
    from workers.services import run_beat

    run_beat(Settings.from_environment())


@app.command()
def health(service: Literal["server", "worker", "beat"], port: Port = 8000) -> None:
    """Succeed if this machine's server, worker or beat is well."""
    if service == "server":
        from http.client import HTTPConnection

        try:
            (connection := HTTPConnection("127.0.0.1", port, timeout=5)).request("GET", "/readyz")
            answer = connection.getresponse()
        except OSError as error:
            raise Unavailable(f"No server answers on 127.0.0.1:{port}: {error}.") from None
        if answer.status != 200:
            raise SystemExit(answer.read().decode())
    else:
        from graph.settings import Settings
        from workers.pulse import require_pulse

        require_pulse(Settings.from_environment(), service)
