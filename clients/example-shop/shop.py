"""An app shop that embeds Vouch's widget. The service key never leaves this backend."""

import os
import secrets

from flask import Flask, Response, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from vouch_client import Client, Event, Problem, VouchError

VOUCH_URL = os.environ.get("VOUCH_URL", "http://127.0.0.1:8000").rstrip("/")
PEOPLE = ("alice", "bob", "carol", "newcomer")  # The sample knows nothing of the last.
POLICY = (
    f"default-src 'self'; script-src 'self' {VOUCH_URL}; connect-src 'self' {VOUCH_URL}; "
    "base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

vouch = Client(VOUCH_URL, os.environ["VOUCH_KEY"], retries=1)
app = Flask(__name__)
app.config.update(
    SECRET_KEY=secrets.token_hex(), SESSION_COOKIE_NAME="shop", SESSION_COOKIE_SAMESITE="Lax"
)


def signed_in() -> str:
    """A real shop asks its own login here."""
    return str(session.get("user", PEOPLE[0]))


@app.get("/")
def home() -> str:
    return render_template("home.html", server=VOUCH_URL, user=signed_in(), people=PEOPLE)


@app.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    if request.form["user"] not in PEOPLE:
        abort(400, "There is no such person.")
    session["user"] = request.form["user"]
    return redirect(url_for("home"), 303)


@app.post("/token")
def token() -> dict[str, str]:
    """The user comes from the session, never from the request: anyone could name another."""
    return {"token": vouch.token(signed_in()).token}


@app.get("/apps/<path:id>")
def details(id: str) -> str:
    return render_template("app.html", app=vouch.app(id))


@app.post("/apps/<path:id>")
def install(id: str) -> ResponseReturnValue:
    recommendation = request.args.get("recommendation")
    vouch.send([Event("install", signed_in(), app=id, recommendation=recommendation)])
    return redirect(url_for("home"), 303)


@app.errorhandler(VouchError)
def failed(error: VouchError) -> ResponseReturnValue:
    app.logger.warning("Vouch: %s", error)
    if isinstance(error, Problem) and error.status == 404:
        return "There is no such app.", 404
    return "Vouch did not answer. The shop's log has the cause.", 502


@app.errorhandler(ValueError)
def refused(error: ValueError) -> ResponseReturnValue:
    """The client refuses an id that Vouch could not hold."""
    return Response(str(error), 400, mimetype="text/plain")


@app.after_request
def restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    return response
