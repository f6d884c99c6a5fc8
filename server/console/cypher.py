import re
from functools import cache
from pathlib import Path
from typing import Any

import orjson
from flask import Response, request, send_file

from graph.errors import InvalidInput
from graph.files import csv_text
from graph.schema import EDGES, NODES
from server.access import allow
from server.console.pages import render, section
from server.reports.answers import as_drawing, as_frame
from server.routes.cypher import run_in_turn

blueprint = section("cypher")

MAX_ROWS = 500
MAX_NODES = 300
_DOCS = Path(__file__).parents[2] / "docs"
_FIRST = "MATCH (u:User)-[r:USED]->(a:App)\nRETURN u, r, a\nLIMIT 25"


@blueprint.route("/cypher", methods=["GET", "POST"])
@allow("admin", "researcher")
def index() -> str | Response:
    query, parameters = request.form.get("query", _FIRST), request.form.get("parameters", "")
    results: dict[str, Any] = {}
    if request.method == "POST":
        try:
            answer = run_in_turn(query, _parsed(parameters))
        except InvalidInput as error:
            results = {"fault": str(error)}
        else:
            table, drawing = as_frame(answer), as_drawing(answer)
            if "csv" in request.form:
                # The mark tells a spreadsheet that the text is UTF-8.
                headers = {"Content-Disposition": "attachment; filename=answer.csv"}
                return Response(csv_text(table).encode("utf-8-sig"), 200, headers, "text/csv")
            results = {"table": table.head(MAX_ROWS), "total": table.height, "drawing": drawing}
    return render(
        "cypher.html",
        query=query,
        parameters=parameters,
        examples=_examples(),
        shapes=(*NODES, *EDGES),
        max_nodes=MAX_NODES,
        **results,
    )


@blueprint.get("/cypher/schema.svg")
@allow("admin", "researcher")
def picture() -> Response:
    response = send_file(_DOCS / "schema.svg")
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response


@cache
def _examples() -> list[tuple[str, str]]:
    guide = (_DOCS / "research.md").read_text("utf-8")
    found = re.findall(r"^### \d+\. ([^\n]*).*?```cypher\n(.*?)\n```", guide, re.DOTALL | re.M)
    return [("People and their apps, drawn", _FIRST), *found]


def _parsed(parameters: str) -> dict[str, Any]:
    try:
        values = orjson.loads(parameters.strip() or "{}")
    except orjson.JSONDecodeError:
        values = None
    if not isinstance(values, dict):
        raise InvalidInput('Write the parameters as a JSON object, such as {"id": "alice"}.')
    return values
