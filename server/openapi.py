"""What the OpenAPI document says beyond the routes' own schemas, and the page that shows it."""

from importlib.resources import files
from typing import Any

from apiflask import APIFlask
from flask import Response, send_from_directory

from server.access import ANYONE, allow, roles_of
from server.problems import MEDIA_TYPE
from server.schemas import Problem

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Vouch API</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="docs/favicon-32x32.png"><link rel="stylesheet" href="docs/swagger-ui.css">
<link rel="stylesheet" href="static/docs.css"><main id="api"></main>
<script src="docs/swagger-ui-bundle.js"></script><script src="static/docs.js"></script></html>"""
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def describe(app: APIFlask) -> None:
    app.config["OPENAPI_VERSION"] = "3.1.0"
    app.config["DESCRIPTION"] = "Apps that are relevant, safe to install and explained."
    app.config["AUTO_SERVERS"] = False
    app.config["AUTO_404_RESPONSE"] = app.config["AUTO_VALIDATION_ERROR_RESPONSE"] = False
    app.config["AUTO_OPERATION_ID"] = True
    app.security_schemes = {"bearer": {"type": "http", "scheme": "bearer"}}
    allow(ANYONE)(app.view_functions["openapi.spec"])

    @app.spec_processor
    def complete(spec: Any) -> Any:
        spec["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        endpoints = {
            f"{method.lower()}_{rule.endpoint.replace('.', '_')}": rule.endpoint
            for rule in app.url_map.iter_rules()
            for method in rule.methods or ()
        }
        for operation in (each for path in spec["paths"].values() for each in path.values()):
            operation["responses"]["default"] = {"description": "An error", "content": content}
            roles = roles_of(app, endpoints[operation["operationId"]])
            if ANYONE not in roles:
                operation["security"] = [{"bearer": []}]
                text = operation.get("description", "")
                operation["description"] = f"{text}\n\nFor: {', '.join(roles)}.".strip()
        return spec

    @app.get("/docs")
    @allow(ANYONE)
    @app.doc(hide=True)
    def docs() -> Response:
        return Response(_PAGE, headers={"Content-Security-Policy": _POLICY})

    @app.get("/docs/<name>")
    @allow(ANYONE)
    @app.doc(hide=True)
    def docs_asset(name: str) -> Response:
        return send_from_directory(str(files("swagger_ui") / "static"), name)
