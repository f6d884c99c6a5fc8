import pytest

from server.toolkit import limits, running
from tests.support import Api

ROWS = [{"heat": heat, "fine": heat > 20} for heat in (*range(10), *range(30, 40))]
TABLE = {"rows": ROWS, "target": "fine"}


@pytest.fixture
def api(embedded):
    return Api(embedded)


def test_rules_that_were_learned_are_applied_to_new_rows(api):
    asked = TABLE | {"method": "c45", "folds": 2, "form": "tree", "draw": True}
    learned = api("POST", "/v1/rules/learn", asked).json
    assert (learned["accuracy"], len(learned["rules"])) == (1, 2)
    assert "(default)" in learned["text"]
    assert learned["drawing"].startswith("<svg")

    rows = [{"heat": 35.125}, {"heat": 1}, {}]
    items = api(
        "POST", "/v1/rules/apply", {"saved": learned["saved"], "rows": rows, "keep": ["heat"]}
    ).json["items"]
    assert [item["prediction"] for item in items[:2]] == ["true", "false"]
    assert [item["row"] for item in items] == [0, 1, 2]
    assert [item["input.heat"] for item in items] == ["35.125", "1", None]


def test_mining_answers_with_rules_or_with_advice(api):
    mined = api("POST", "/v1/rules/mine", TABLE | {"support": 0.2}).json
    assert "IF heat <= 3 THEN fine is false" in [each["rule"] for each in mined["rules"]]
    refusal = api("POST", "/v1/rules/mine", TABLE | {"support": 20})
    assert refusal.status_code == 422
    assert '20% is 0.2. Change "support".' in refusal.json["detail"]


def test_a_request_past_a_limit_is_refused_and_the_next_is_served(api, monkeypatch):
    wide = {"rows": [dict.fromkeys(map(str, range(201)), 1)], "target": "0"}
    assert "200 columns" in api("POST", "/v1/rules/learn", wide).json["detail"]
    monkeypatch.setattr(limits, "PROCESS_BYTES", 2**20)
    assert "1 MB of memory" in api("POST", "/v1/rules/learn", TABLE).json["detail"]
    monkeypatch.undo()
    monkeypatch.setattr(limits, "SECONDS", 0.01)
    assert "0.01 seconds" in api("POST", "/v1/rules/learn", TABLE).json["detail"]
    foreign = api("POST", "/v1/rules/apply", {"rows": ROWS, "saved": {}})
    assert "holds no saved rules" in foreign.json["detail"]


def test_one_table_is_worked_on_at_a_time(api):
    with running._RUNNING:
        assert api("POST", "/v1/rules/mine", TABLE).status_code == 429
