from threading import Semaphore
from typing import Any

from apiflask import APIBlueprint, HTTPError
from flask import Response, jsonify

from graph.cypher import Answer, run_cypher
from server import schemas
from server.access import allow, reachable

blueprint = APIBlueprint("cypher", __name__, url_prefix="/v1/cypher")
# Slow queries must leave a process's other threads to serve lists.
_RUNNING = Semaphore(2)


@blueprint.post("")
@allow("admin", "researcher")
@blueprint.input(schemas.Cypher, arg_name="body")
@blueprint.output(schemas.Answer)
def query(body: schemas.Cypher) -> Response:
    """Run one read-only Cypher query"""
    return jsonify(run_in_turn(body.query, body.parameters or {}))


def run_in_turn(query: str, parameters: dict[str, Any]) -> Answer:
    if not _RUNNING.acquire(timeout=2):
        raise HTTPError(429, "Two queries are running already.", headers={"Retry-After": "2"})
    try:
        return run_cypher(reachable().site, query, parameters)
    finally:
        _RUNNING.release()
