"""The web console: pages over the same reports and actions as the API."""

from apiflask import APIFlask
from flask import Response, request

from graph.errors import InvalidInput, NotFound
from server.access import ANYONE, allow
from server.console import (
    apps,
    cypher,
    fleet,
    habits,
    imports,
    jobs,
    keys,
    login,
    overview,
    people,
    quality,
    review,
)
from server.console.pages import FILTERS, error_page, harden, section, tell_and_go_back
from server.console.sessions import Sessions, check_csrf, csrf_token
from server.problems import MEDIA_TYPE, problem

blueprint = section("console", static_folder="static", template_folder="templates")
for each in (login, overview, people, apps, fleet, review, imports, jobs, quality, keys, cypher):
    blueprint.register_blueprint(each.blueprint)
blueprint.register_blueprint(habits.blueprint)
blueprint.before_request(check_csrf)
blueprint.after_request(harden)


@blueprint.errorhandler(InvalidInput)
@blueprint.errorhandler(NotFound)
def _refused(error: Exception) -> Response:
    if request.method == "POST":
        return tell_and_go_back(str(error), fault=True)
    return problem(404 if isinstance(error, NotFound) else 422, str(error))


def install(app: APIFlask) -> None:
    app.session_interface = Sessions()
    app.register_blueprint(blueprint)
    app.view_functions["console.static"] = allow(ANYONE)(
        lambda filename: blueprint.send_static_file(filename)
    )
    app.jinja_env.filters |= FILTERS
    app.jinja_env.globals["csrf_token"] = csrf_token

    @app.after_request
    def as_page(response: Response) -> Response:
        """A person in a browser gets a page where a program would get a problem."""
        if response.status_code < 400 or response.mimetype != MEDIA_TYPE:
            return response
        is_browsing = "text/html" in request.headers.get("Accept", "")
        in_console = (request.endpoint or "console.").startswith("console.")
        if is_browsing and in_console and not request.path.startswith("/v1/"):
            return error_page(response)
        return response
