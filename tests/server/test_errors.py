"""A bad request gets a 4xx in the one error shape, and changes nothing."""

import orjson
import pytest

from server.app import MAX_BODY_BYTES
from server.schemas import MAX_EVENTS

LIST = "/v1/users/alice/recommendations"
GOOD = {"type": "usage", "user": "alice", "app": "maps"}


def batch(*events):
    return orjson.dumps({"events": events})


CASES = [
    ("GET", f"{LIST}?n=0", None, 422, "n: "),
    ("GET", f"{LIST}?n=1001", None, 422, "n: "),
    ("GET", f"{LIST}?offset=-1", None, 422, "offset: "),
    ("GET", f"{LIST}?order=riskiest", None, 422, "'balanced' or 'safest'"),
    ("GET", f"{LIST}?cursor=abcdefghijk", None, 422, "cursor: "),
    ("GET", f"{LIST}?cursor=%C3%A9", None, 422, "cursor: "),
    ("GET", f"{LIST}?time=yesterday", None, 422, "time: "),
    ("GET", f"{LIST}?time=99999999999999", None, 422, "time: "),
    ("GET", "/v1/apps/none", None, 404, "no such app"),
    ("GET", "/v1/apps/none/similar", None, 404, "no such app"),
    ("GET", "/v1/users/none/export", None, 404, "no such user"),
    ("GET", "/v1/users/a%00b/export", None, 404, "no such route"),
    ("GET", "/v1/events", None, 405, "not allowed"),
    ("PUT", "/v1/apps/none/verdict", b'{"verdict": "malicious"}', 404, "import it"),
    ("PUT", "/v1/apps/org.example.dosewise/verdict", b"{}", 422, "verdict: "),
    ("PUT", "/v1/apps/org.example.dosewise/verdict", b'{"verdict": "ok"}', 422, "verdict: "),
    ("POST", "/v1/events", b'{"events": [', 400, "not JSON"),
    ("POST", "/v1/events", b"\xff", 400, "not JSON"),
    ("POST", "/v1/events", b"[" * 100_000, 400, "not JSON"),
    ("POST", "/v1/events", b"[]", 422, "body: "),
    ("POST", "/v1/events", batch(GOOD, GOOD | {"type": "like"}), 422, "events[1].type: "),
    ("POST", "/v1/events", batch(GOOD, {"type": "usage", "user": "a"}), 422, "events[1]: app"),
    ("POST", "/v1/events", batch(GOOD, GOOD | {"time": "soon"}), 422, "events[1]: time"),
    ("POST", "/v1/events", batch(GOOD | {"user": "x" * 300}), 422, "events[0]: user"),
    ("POST", "/v1/events", batch(*[GOOD] * (MAX_EVENTS + 1)), 422, str(MAX_EVENTS)),
    ("POST", "/v1/events", b" " * (MAX_BODY_BYTES + 1), 413, f"{MAX_BODY_BYTES:,}"),
    ("POST", "/v1/imports?name=../usage.csv", b"user,app\na,b", 422, "name: "),
    ("POST", "/v1/imports?name=usage.csv", b"user,app,count\na,b,1\na,b,x", 422, "row 3: count"),
    ("POST", "/v1/restore", b"user,app", 422, "not a backup"),
]


def test_bad_requests_are_refused_with_their_cause(api):
    before = api.site.store.head()
    for method, path, body, status, cause in CASES:
        answer = api(method, path, data=body)
        assert answer.status_code == answer.json.get("status") == status, (path, answer.text)
        assert answer.content_type == "application/problem+json"
        assert answer.json.keys() == {"type", "title", "status", "detail"}
        assert cause in answer.json["detail"], (path, answer.text)
    assert api.site.store.head() == before


@pytest.mark.parametrize(("given", "kept"), [("trace-7.a", True), ("a b<script>", False)])
def test_a_request_keeps_its_id_if_that_is_plain_text(api, given, kept):
    answer = api("GET", "/nowhere", headers={"X-Request-Id": given})
    assert (answer.headers["X-Request-Id"] == given) == kept


def test_neither_errors_nor_logs_nor_metrics_repeat_a_phone_number(api, caplog):
    caplog.set_level("DEBUG", "vouch")
    call = {"type": "call", "user": "alice", "contact": "+44 7700 900987"}
    answers = [
        api("POST", "/v1/events", {"events": [call]}),
        api("POST", "/v1/events", {"events": [call | {"outcome": call["contact"]}]}),
        api("POST", "/v1/events", {"events": [call | {"type": call["contact"]}]}),
        api("GET", "/v1/users/+447700900987/export"),
        api("GET", "/metrics"),
    ]
    assert [answer.status_code for answer in answers] == [200, 422, 422, 404, 200]
    assert len(caplog.records) == 5
    assert "900987" not in str([a.text for a in answers[:4]] + [vars(r) for r in caplog.records])
    assert "7700900987" not in answers[4].text
