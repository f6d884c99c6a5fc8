import re
import time

import pytest

from graph.installation import Installation
from graph.keys import create_key
from server.access import FAILED_LOGINS_A_MINUTE
from tests.support import Api

APP = "org.example.dosewise"
RULES = "/v1/users/alice/rules"
EVENTS = {"events": [{"type": "click", "user": "alice", "app": APP}]}
ROLES = ("nobody", "other token", "token", "researcher", "service", "admin")
ANYONE = set(ROLES)
KEYS = {"admin", "service", "researcher"}
CALLERS = KEYS | {"token", "other token"}
BACKEND = {"admin", "service"}
RESEARCH = {"admin", "researcher"}
ADMIN = {"admin"}
# Who may call each route, where the user is alice, and the status that they then get.
ROUTES = {
    ("GET", "/healthz"): (ANYONE, 200),
    ("GET", "/readyz"): (ANYONE, 200),
    ("GET", "/openapi.json"): (ANYONE, 200),
    ("GET", "/docs"): (ANYONE, 200),
    ("GET", "/docs/swagger-ui.css"): (ANYONE, 200),
    ("GET", "/widget.js"): (ANYONE, 200),
    ("GET", "/metrics"): (KEYS, 200),
    ("GET", "/v1/users/alice/recommendations"): (BACKEND | {"token"}, 200),
    ("GET", "/v1/users/alice/export"): (BACKEND | {"token"}, 200),
    ("GET", "/v1/users/alice/preferences"): (BACKEND | {"token"}, 200),
    ("PUT", "/v1/users/alice/preferences"): (BACKEND | {"token"}, 200, {"caution": "normal"}),
    ("GET", RULES): (BACKEND | {"token"}, 200),
    ("POST", RULES): (BACKEND | {"token"}, 201, {"rule": "IF mood is low THEN outcome is missed"}),
    ("PATCH", f"{RULES}/0123456789"): (BACKEND | {"token"}, 404, {"enabled": False}),
    ("DELETE", f"{RULES}/0123456789"): (BACKEND | {"token"}, 404),
    ("PUT", f"{RULES}/confidence"): (BACKEND | {"token"}, 422, {"confidence": 80}),
    ("GET", f"{RULES}/contacts"): (BACKEND | {"token"}, 200),
    ("POST", f"{RULES}/decision"): (BACKEND | {"token"}, 200, {}),
    ("POST", f"{RULES}/apps"): (BACKEND | {"token"}, 200, {}),
    ("POST", f"{RULES}/ways"): (BACKEND | {"token"}, 200, {"activity": "missed"}),
    ("POST", f"{RULES}/timetable"): (BACKEND | {"token"}, 200, {}),
    ("GET", "/v1/recommendations"): (CALLERS, 200),
    ("GET", "/v1/trending"): (CALLERS, 200),
    ("GET", "/v1/lists"): (BACKEND, 200),
    ("PUT", "/v1/lists/approved"): (ADMIN, 200, {"apps": [APP]}),
    ("GET", "/v1/lists/approved"): (BACKEND, 200),
    ("DELETE", "/v1/lists/approved"): (ADMIN, 204),
    ("GET", "/v1/segments"): (KEYS, 200),
    ("GET", "/v1/evaluation"): (KEYS, 404),
    ("POST", "/v1/evaluation"): (ADMIN, 202),
    ("POST", "/v1/users/alice/tokens"): (BACKEND, 200),
    ("POST", "/v1/events"): (BACKEND | {"token"}, 200, EVENTS),
    ("GET", "/v1/users"): (BACKEND, 200),
    ("GET", "/v1/users/alice"): (BACKEND, 200),
    ("GET", "/v1/users/alice/explanation"): (BACKEND, 422),
    ("GET", "/v1/overview"): (KEYS, 200),
    ("GET", "/v1/apps"): (KEYS, 200),
    ("GET", f"/v1/apps/{APP}/permissions"): (CALLERS, 200),
    ("PUT", f"/v1/apps/{APP}/category"): (ADMIN, 200, {"category": "Tools"}),
    ("GET", f"/v1/apps/{APP}"): (CALLERS, 200),
    ("GET", f"/v1/apps/{APP}/similar"): (CALLERS, 200),
    ("GET", f"/v1/apps/{APP}/safer"): (CALLERS, 200),
    ("POST", "/v1/risk"): (ADMIN, 422),
    ("GET", "/v1/fleet"): (ADMIN, 200),
    ("GET", "/v1/fleet/findings"): (ADMIN, 200),
    ("GET", "/v1/fleet/apps"): (ADMIN, 200),
    ("GET", "/v1/fleet/devices"): (ADMIN, 200),
    ("GET", "/v1/fleet/changes"): (ADMIN, 200),
    ("GET", "/v1/fleet/export"): (ADMIN, 200),
    ("POST", "/v1/fleet/check"): (ADMIN, 422),
    ("PUT", f"/v1/apps/{APP}/verdict"): (ADMIN, 200, {"verdict": "benign"}),
    ("POST", "/v1/cypher"): (RESEARCH, 200, {"query": "RETURN 1"}),
    ("POST", "/v1/rules/learn"): (RESEARCH, 422, {}),
    ("POST", "/v1/rules/mine"): (RESEARCH, 422, {}),
    ("POST", "/v1/rules/apply"): (RESEARCH, 422, {}),
    ("GET", "/v1/jobs"): (BACKEND, 200),
    ("GET", "/v1/jobs/none"): (BACKEND, 404),
    ("POST", "/v1/jobs"): (ADMIN, 202),
    ("GET", "/v1/snapshots"): (ADMIN, 200),
    ("POST", "/v1/snapshots/rollback"): (ADMIN, 422),
    ("GET", "/v1/keys"): (ADMIN, 200),
    ("POST", "/v1/keys"): (ADMIN, 201, {"role": "admin"}),
    ("DELETE", "/v1/keys/none"): (ADMIN, 404),
    ("GET", "/v1/audit-trail"): (ADMIN, 200),
    ("GET", "/v1/doctor"): (ADMIN, 200),
    ("POST", "/v1/imports"): (ADMIN, 422),
    ("GET", "/v1/export"): (ADMIN, 200),
    ("GET", "/v1/export/research"): (ADMIN, 200),
    ("GET", "/v1/backup"): (ADMIN, 200),
    ("POST", "/v1/restore"): (ADMIN, 422),
    ("DELETE", "/v1/users/alice"): (BACKEND, 204),
}
# The console's routes take a session, and nothing else.
PAGES = {
    ("GET", "/static/console.css"): (ANYONE, 200),
    ("GET", "/login"): (ANYONE, 200),
    ("POST", "/login"): (ANYONE, 200),
    ("GET", "/"): (KEYS, 200),
    ("GET", "/doctor"): (ADMIN, 200),
    ("GET", "/people"): (BACKEND, 200),
    ("GET", "/person?id=aaron"): (BACKEND, 200),
    ("GET", "/habits?id=aaron"): (BACKEND, 200),
    ("POST", "/habits?id=aaron"): (BACKEND, 200),
    ("GET", "/apps"): (KEYS, 200),
    ("GET", f"/app?id={APP}"): (KEYS, 200),
    ("GET", "/quality"): (KEYS, 200),
    ("POST", "/evaluate"): (ADMIN, 303),
    ("GET", "/fleet"): (ADMIN, 200),
    ("GET", "/fleet/export"): (ADMIN, 200),
    ("GET", "/fleet/check"): (ADMIN, 200),
    ("POST", "/fleet/check"): (ADMIN, 200),
    ("GET", "/review"): (ADMIN, 200),
    ("POST", "/verdict"): (ADMIN, 303),
    ("POST", "/category"): (ADMIN, 303),
    ("GET", "/import"): (ADMIN, 200),
    ("POST", "/import?name=usage.csv"): (ADMIN, 200),
    ("GET", "/import/progress"): (ADMIN, 200),
    ("GET", "/jobs"): (BACKEND, 200),
    ("POST", "/train"): (ADMIN, 303),
    ("POST", "/rollback"): (ADMIN, 303),
    ("GET", "/keys"): (ADMIN, 200),
    ("POST", "/keys"): (ADMIN, 303),
    ("POST", "/keys/revoke"): (ADMIN, 303),
    ("GET", "/audit-trail"): (ADMIN, 200),
    ("GET", "/cypher"): (RESEARCH, 200),
    ("POST", "/cypher"): (RESEARCH, 200),
    ("GET", "/cypher/schema.svg"): (RESEARCH, 200),
    ("POST", "/logout"): (KEYS, 303),
}


def logged_in(api, key):
    """A browser that has tried this key. Its `csrf` is the header that its forms need."""
    browser = api.app.test_client()

    def csrf():
        return re.search(r'name="csrf" value="(.*?)"', browser.get("/login").text)[1]

    browser.post("/login", data={"key": key, "csrf": csrf()})
    browser.csrf = {"X-CSRF-Token": csrf()}
    return browser


def token(api, user, key=None, **query):
    return api("POST", f"/v1/users/{user}/tokens", key=key, query_string=query).json["token"]


def new_key(api, role):
    return api("POST", "/v1/keys", {"role": role}).json


def configured(site, **settings):
    return Api(Installation(site.settings.model_copy(update=settings)))


def test_every_route_admits_exactly_its_roles(api, monkeypatch):
    monkeypatch.setattr("server.access.FAILED_LOGINS_A_MINUTE", 2 * len(ROUTES | PAGES))
    urls = api.app.url_map.bind("")
    listed = {
        (method, urls.match(path.partition("?")[0], method)[0]) for method, path in ROUTES | PAGES
    }
    assert listed == {
        (method, rule.endpoint)
        for rule in api.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    keys = {role: new_key(api, role)["key"] for role in KEYS}
    keys |= {"nobody": "wrong", "token": token(api, "alice"), "other token": token(api, "bob")}
    for (method, path), (admitted, status, *body) in ROUTES.items():
        answers = {role: api(method, path, *body, key=keys[role]).status_code for role in ROLES}
        refused = dict.fromkeys(ROLES, 403) | {"nobody": 401}
        assert answers == refused | dict.fromkeys(admitted, status), (method, path)

    browsers = {role: logged_in(api, key) for role, key in keys.items()}
    for (method, path), (admitted, status) in PAGES.items():
        answers = {
            role: browser.open(path, method=method, headers=browser.csrf).status_code
            for role, browser in browsers.items()
        }
        refused = dict.fromkeys(ROLES, 401) | dict.fromkeys(KEYS, 403)
        assert answers == refused | dict.fromkeys(admitted, status), (method, path)


def test_no_form_works_without_its_sessions_csrf_token(api):
    browser, other = logged_in(api, api.key), logged_in(api, api.key)
    for path in (path for method, path in PAGES if method == "POST"):
        for headers in ({}, other.csrf, {"X-CSRF-Token": "é"}):
            assert browser.post(path, headers=headers).status_code == 403, path


def test_a_session_opens_only_the_console_and_ends_with_its_key(api):
    key = new_key(api, "admin")
    browser = logged_in(api, key["key"])
    assert [browser.get(path).status_code for path in ("/keys", "/v1/keys")] == [200, 401]
    api("DELETE", f"/v1/keys/{key['id']}")
    assert browser.get("/keys").status_code == 401


@pytest.mark.parametrize(
    "back", ["https://example.org", "//example.org", "/\\example.org", "/\t/x"]
)
def test_logging_in_never_leads_to_another_site(api, back):
    browser = logged_in(api, "wrong")
    answer = browser.post("/login", data={"key": api.key, "back": back}, headers=browser.csrf)
    assert answer.location == "/"


def test_a_token_cannot_slip_another_users_event_into_its_batch(api):
    mine, theirs = EVENTS["events"][0], {"type": "dismiss", "user": "bob", "app": APP}
    before = api.site.store.head()["changes"]
    answer = api("POST", "/v1/events", {"events": [mine, theirs]}, key=token(api, "alice"))
    assert answer.status_code == 403
    assert api.site.store.head()["changes"] == before


def test_a_token_stops_working_when_it_expires_or_is_altered(api, monkeypatch):
    path, mine, other = "/v1/users/alice/export", token(api, "alice"), token(api, "bob")
    assert api("GET", path, key=mine).status_code == 200
    spliced = f"{mine.partition('.')[0]}.{other.partition('.')[2]}"
    assert api("GET", path, key=spliced).status_code == 401
    later = time.time() + 901
    monkeypatch.setattr(time, "time", lambda: later)
    assert api("GET", path, key=mine).status_code == 401


def test_revoking_a_key_stops_it_and_its_tokens_on_every_process(api):
    key = new_key(api, "service")
    credentials = (key["key"], token(api, "alice", key["key"]))
    other = Api(api.site)

    def statuses():
        return {other("GET", f"/v1/apps/{APP}", key=each).status_code for each in credentials}

    assert statuses() == {200}
    assert api("DELETE", f"/v1/keys/{key['id']}").status_code == 204
    assert statuses() == {401}
    assert key["id"] not in [each["id"] for each in api.get("/v1/keys")["items"]]


def test_a_key_is_never_stored_and_never_listed(api):
    key = new_key(api, "admin")["key"]
    secret = key.rpartition("_")[2]
    files = [path for path in api.site.settings.home.rglob("*") if path.is_file()]
    assert not any(secret.encode() in path.read_bytes() for path in files)
    assert secret not in api("GET", "/v1/keys").text + api("GET", "/v1/audit-trail").text


def test_the_audit_trail_says_who_did_what(api):
    key = new_key(api, "admin")
    api("PUT", f"/v1/apps/{APP}/verdict", {"verdict": "malicious"}, key=key["key"])
    api("DELETE", "/v1/users/alice", key=key["key"])
    api("DELETE", f"/v1/keys/{key['id']}", key=key["key"])
    trail = api.get("/v1/audit-trail", n=4)["items"]
    assert [e["action"] for e in trail] == ["key revoked", "erasure", "verdict", "key created"]
    assert {entry["actor"] for entry in trail[:3]} == {f"key {key['id']}"}
    assert (trail[2]["subject"], trail[2]["detail"]) == (APP, "malicious")
    assert "alice" not in str(trail)


def test_tokens_and_researchers_are_rate_limited_and_other_keys_are_not(trained):
    api = configured(trained, token_rate=3, researcher_rate=3)
    limited = [token(api, "alice"), token(api, "bob"), new_key(api, "researcher")["key"]]
    for key in [*limited, api.key, new_key(api, "service")["key"]]:
        answers = [api("GET", f"/v1/apps/{APP}", key=key) for _ in range(4)]
        assert [a.status_code for a in answers] == [200] * 3 + [429 if key in limited else 200]
        assert ("Retry-After" in answers[3].headers) == (key in limited)


def test_failed_logins_are_rate_limited_without_locking_out_good_keys(api):
    tries = [api("GET", "/v1/jobs", key="x") for _ in range(FAILED_LOGINS_A_MINUTE + 1)]
    assert [answer.status_code for answer in tries[-2:]] == [401, 429]
    fresh = create_key(api.site, "service", "", "test")[1]
    assert api("GET", "/v1/jobs", key=fresh).status_code == 200


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        ("https://shop.example", True),
        ("https://shop.example.org", False),
        ("https://shopxexample", False),
        ("http://shop.example", False),
        ("null", False),
    ],
)
def test_cors_admits_the_listed_origins_alone(trained, origin, allowed):
    asks = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, content-type",
    }
    api = configured(trained, cors_origins=("https://shop.example",))
    preflight = api.app.test_client().options("/v1/events", headers=asks)
    refusal = api("GET", "/v1/jobs", key="wrong", headers={"Origin": origin})
    for answer in (preflight, refusal):
        assert answer.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
    closed = Api(trained).app.test_client().options("/v1/events", headers=asks)
    assert "Access-Control-Allow-Origin" not in closed.headers
