"""Running one job, against a service on loopback whose answers a test decides."""

import threading
from contextlib import contextmanager
from importlib import import_module

from werkzeug import Request
from werkzeug.serving import make_server

from graph.records import JOB
from workers.queue import Lease


@contextmanager
def serving(answer):
    """The address at which `answer` turns each request into a response."""
    server = make_server("127.0.0.1", 0, Request.application(answer), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


def with_settings(site, **changes):
    site.settings = type(site.settings)(**dict(site.settings) | changes)
    return site


def run_job(site, name):
    """Run this job alone, and return what it says."""
    site.store.write(lambda tx: tx.put(JOB, id=name, name=name, state="running", attempts=1))
    try:
        return import_module(f"workers.jobs.{name}").run(Lease(site, name, name, 1))
    finally:
        site.store.write(lambda tx: tx.remove(JOB, "id", [name]))
