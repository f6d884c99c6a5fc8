from dataclasses import asdict
from typing import Any

from apiflask import APIBlueprint

from graph import audit, keys
from server import schemas
from server.access import allow, caller, reachable

blueprint = APIBlueprint("keys", __name__, url_prefix="/v1")


@blueprint.get("/keys")
@allow("admin")
@blueprint.output(schemas.Keys)
def listing() -> dict[str, Any]:
    """The keys that work"""
    return {"items": [asdict(key) for key in keys.list_keys(reachable().site)]}


@blueprint.post("/keys")
@allow("admin")
@blueprint.input(schemas.KeyRequest, arg_name="body")
@blueprint.output(schemas.NewKey, status_code=201)
def create(body: schemas.KeyRequest) -> dict[str, Any]:
    """Make a key"""
    live = reachable()
    record, key = keys.create_key(live.site, body.role, body.name, caller().actor)
    live.after_write()
    return asdict(record) | {"key": key}


@blueprint.delete("/keys/<id:id>")
@allow("admin")
@blueprint.output({}, status_code=204)
def revoke(id: str) -> str:
    """Revoke a key, and the tokens that it issued"""
    live = reachable()
    keys.revoke_key(live.site, id, caller().actor)
    live.after_write()
    return ""


@blueprint.get("/audit-trail")
@allow("admin")
@blueprint.input(schemas.Window, location="query", arg_name="query")
@blueprint.output(schemas.Audit)
def trail(query: schemas.Window) -> dict[str, Any]:
    """Verdicts, keys, erasures and rollbacks, newest first"""
    return {"items": audit.trail(reachable().site.store, query.n, query.offset).to_dicts()}
