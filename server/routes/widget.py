from pathlib import Path

from apiflask import APIBlueprint
from flask import Response, send_file

from server.access import ANYONE, allow

blueprint = APIBlueprint("widget", __name__, enable_openapi=False)
_SCRIPT = Path(__file__).parents[2] / "clients" / "widget" / "vouch-recommendations.js"


@blueprint.get("/widget.js")
@allow(ANYONE)
def script() -> Response:
    response = send_file(_SCRIPT, mimetype="text/javascript")
    # A page that isolates itself from other origins may load only what says this.
    response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"
    return response
