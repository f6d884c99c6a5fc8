import polars as pl
from flask import Response
from pydantic import ValidationError

from graph import keys
from graph.errors import InvalidInput
from graph.records import AUDIT
from server.access import allow, caller, reachable
from server.console.pages import asked, paged, render, section, tell_and_go_back
from server.schemas import KeyRequest

blueprint = section("keys")


@blueprint.get("/keys")
@allow("admin")
def index(new: str | None = None) -> str:
    rows = pl.DataFrame(keys.list_keys(reachable().site)).drop("digest").reverse()
    return render("keys.html", pager=paged(rows, ("id", "name", "role")), new=new)


@blueprint.post("/keys")
@allow("admin")
def create() -> str:
    """The key is shown in the answer itself, so that it is never in a cookie or a URL."""
    live = reachable()
    try:
        wanted = KeyRequest.model_validate({"role": asked("role"), "name": asked("name")})
    except ValidationError:
        raise InvalidInput("Choose a role, and a name of at most 256 characters.") from None
    key = keys.create_key(live.site, wanted.role, wanted.name, caller().actor)[1]
    live.after_write()
    return index(key)


@blueprint.post("/keys/revoke")
@allow("admin")
def revoke() -> Response:
    live = reachable()
    keys.revoke_key(live.site, asked("id"), caller().actor)
    live.after_write()
    return tell_and_go_back("The key is revoked, with the tokens that it issued.")


@blueprint.get("/audit-trail")
@allow("admin")
def audit() -> str:
    rows = reachable().site.store.scan(AUDIT).sort("id", descending=True)
    return render("audit.html", pager=paged(rows, ("actor", "action", "subject", "detail")))
