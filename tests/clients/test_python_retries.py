import pickle
import time
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

import httpx
import pytest
from vouch_client import Client, Event, Problem, Stored, Unreachable, VouchError

from tests.clients.proxy import answer, lose_answer
from tests.support import free_port

NATTER = "org.example.natter"


def pauses(proxy):
    return [later.time - earlier.time for earlier, later in pairwise(proxy.seen)]


def test_events_count_once_when_the_answer_is_lost(proxy, proxied):
    proxy.faults.append(lose_answer)
    assert proxied.send(Event("usage", "retried", app=NATTER) for _ in range(3)) == Stored(0, 3)
    first, second = proxy.seen
    assert first.body == second.body
    assert [use["count"] for use in proxied.export("retried")["used"]] == [3]


def test_events_count_once_when_the_caller_sends_them_again(proxy, key, client):
    events = [Event("usage", "resent", app=NATTER)]
    proxy.faults.append(lose_answer)
    with Client(proxy.url, key, retries=0) as once:
        with pytest.raises(Unreachable):
            once.send(events)
        assert once.send(events) == Stored(0, 1)
    assert [use["count"] for use in client.export("resent")["used"]] == [1]


def test_erasure_succeeds_when_the_answer_is_lost(proxy, proxied):
    proxied.send([Event("usage", "leaver", app=NATTER)])
    proxy.faults.append(lose_answer)
    proxied.erase("leaver")
    assert [seen.method for seen in proxy.seen] == ["POST", "DELETE", "DELETE"]
    with pytest.raises(Problem, match="no such user"):
        proxied.export("leaver")


@pytest.mark.parametrize("fault", [lambda _: None, answer(504)], ids=["silence", "504"])
def test_training_is_never_asked_for_twice(proxy, proxied, fault):
    proxy.faults.append(fault)
    with pytest.raises(VouchError):
        proxied.train()
    assert len(proxy.seen) == 1


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_passing_failure_is_retried(proxy, proxied, status):
    proxy.faults.append(answer(status, {"Retry-After": "soon"}))
    assert proxied.app(NATTER).name == "Natter"
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("status", [307, 400, 401, 404, 422, 500])
def test_other_answers_are_neither_retried_nor_followed(proxy, proxied, status):
    proxy.faults.append(answer(status, {"Location": "/healthz", "Retry-After": "0"}))
    with pytest.raises(Problem) as raised:
        proxied.app(NATTER)
    assert (raised.value.status, len(proxy.seen)) == (status, 1)


def test_silence_times_out_and_is_retried(proxy, key):
    proxy.faults.append(lambda _: time.sleep(3))
    with Client(proxy.url, key, timeout=0.5) as client:
        assert client.app(NATTER).name == "Natter"
    assert 0.5 < pauses(proxy)[0] < 3


def test_pauses_grow_and_attempts_end(proxy, proxied):
    proxy.faults.extend([answer(503)] * 5)
    with pytest.raises(Problem, match="503: Service Unavailable"):
        proxied.app(NATTER)
    first, second = pauses(proxy)
    assert first >= 0.125 and second >= 0.25


def test_retry_after_is_honoured_until_the_pauses_pass_their_bound(proxy, key):
    proxy.faults.extend([answer(429, {"Retry-After": "1"})] * 5)
    with Client(proxy.url, key, max_wait=1.5) as client, pytest.raises(Problem, match="429"):
        client.app(NATTER)
    [pause] = pauses(proxy)
    assert pause >= 1


@pytest.mark.parametrize("as_date", [False, True])
def test_long_retry_after_is_left_to_the_caller(proxy, proxied, as_date):
    then = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    proxy.faults.append(answer(503, {"Retry-After": then if as_date else "3600"}))
    with pytest.raises(Problem) as raised:
        proxied.app(NATTER)
    assert raised.value.retry_after == pytest.approx(3600, abs=10)
    assert len(proxy.seen) == 1


def test_problem_carries_status_detail_and_request_id(proxy, proxied):
    answers = []
    proxy.faults.append(lambda forward: answers.append(forward()) or answers[0])
    with pytest.raises(Problem) as raised:
        proxied.app("org.example.absent")
    request_id = answers[0].headers["X-Request-Id"]
    error = pickle.loads(pickle.dumps(raised.value))  # as a process pool would
    assert (error.status, error.request_id) == (404, request_id)
    assert str(error) == f"404: There is no such app. (request {request_id})"


@pytest.mark.parametrize("body", [{"html": "<p>Sign in"}, {"json": {"ok": True}}, {"json": [1]}])
def test_answer_of_another_kind_of_server_is_a_clear_error(proxy, proxied, body):
    proxy.faults.append(answer(200, **body))
    with pytest.raises(VouchError, match="The answer is not"):
        proxied.app(NATTER)


def test_key_is_in_no_repr_or_error(proxy, proxied, url, key):
    proxy.faults.append(lambda _: httpx.Response(400, text=f"Bad header: Bearer {key}"))
    nowhere = f"http://127.0.0.1:{free_port()}"
    failures = [
        (Problem, lambda: proxied.app(NATTER)),
        (Problem, lambda: Client(url, f"{key}0").app(NATTER)),
        (Unreachable, lambda: Client(nowhere, key, retries=1).app(NATTER)),
        (ValueError, lambda: Client(url, f"{key}\n{key}")),
        (ValueError, lambda: Client(url, f"{key}é")),
        (ValueError, lambda: Client(key, url)),
        (ValueError, lambda: Client(url.replace("//", f"//me:{key}@"), key)),
    ]
    for kind, call in failures:
        with pytest.raises(kind) as raised:
            call()
        assert key not in repr(raised.value) + "".join(traceback.format_exception(raised.value))
    assert key not in repr(proxied) + repr(vars(proxied))


def test_key_read_from_a_file_may_end_in_a_newline(url, key):
    with Client(url, f"{key}\n") as client:
        assert client.app(NATTER).name == "Natter"
