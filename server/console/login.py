from flask import Response, request, session, url_for

from graph.links import redeem_code
from server.access import ANYONE, KEYS, allow, follower, guard, reachable
from server.console.pages import go, go_back, render, section
from server.console.sessions import begin_session

blueprint = section("login")


@blueprint.get("/login")
@allow(ANYONE)
def form() -> str | Response:
    _ = follower().stage
    code = request.args.get("code")
    if not code or request.method == "HEAD":
        return render("login.html")
    if key_id := redeem_code(reachable().site.store, code):
        begin_session(key_id)
    elif "key" not in session:
        guard().note_failure(request)
        return render("login.html", fault="That link has been used, or has expired.")
    return go_back()


@blueprint.post("/login")
@allow(ANYONE)
def enter() -> str | Response:
    caller = guard().recognise(request.form.get("key", "").strip(), request)
    if caller is None or caller.role not in KEYS:
        return render("login.html", fault="That key is wrong, or has been revoked.")
    begin_session(caller.key_id)
    return go_back()


@blueprint.post("/logout")
@allow(*KEYS)
def leave() -> Response:
    session.clear()
    return go(url_for(".form"))
