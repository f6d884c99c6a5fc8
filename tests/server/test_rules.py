"""A person's expert system, through the API and the command line."""

import json
import random
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from graph.erasure import erase
from graph.errors import InvalidInput
from graph.export import export
from graph.files import read
from graph.imports import run_import
from graph.pseudonyms import pseudonymised
from graph.records import HABITS, LOG
from graph.schema import HAS_RULE, RULE
from graph.whole import read_whole
from tests.support import Api, load, rows, write_tables
from workers.queue import read_jobs, request_run
from workers.runner import work

ANN, ALICE = "/v1/users/ann/rules", "/v1/users/alice/rules"
SELLER, MUM = "+44 161 496 0100", "+44 161 496 0001"
BERLIN = ZoneInfo("Europe/Berlin")


def calls(contact, outcome, hour, days=range(40), user="ann"):
    """One a day at that hour in Berlin, across the change of the clocks, written in UTC."""
    moments = (datetime.combine(date(2026, 3, 9) + timedelta(d), time(hour), BERLIN) for d in days)
    return [f"{user},{contact},{at.astimezone(UTC):%FT%TZ},{outcome}" for at in moments]


HABITUAL = [*calls(SELLER, "rejected", 10), *calls(MUM, "accepted", 10)[1:]]


def load_calls(site, lines):
    header = "user,contact,time,outcome\n"
    load(site, users="id,timezone\nann,Europe/Berlin", calls=header + "\n".join(lines))


def learn(site):
    run = request_run(site.store, ["habits"])
    work(site)
    [(state, detail)] = site.store.read(read_jobs).filter(run=run)["state", "detail"].rows()
    assert state == "succeeded", detail
    return detail


def taught(site, lines=HABITUAL):
    load_calls(site, lines)
    learn(site)
    return Api(site)


def ask(api, question="decision", path=ANN, **facts):
    api.sync()
    answer = api("POST", f"{path}/{question}", facts)
    assert answer.status_code == 200, answer.text
    return answer.json


def add(api, rule, path=ANN):
    answer = api("POST", path, {"rule": rule})
    assert answer.status_code == 201, answer.text
    return answer.json


def listed(api, *fields, **query):
    return [tuple(rule[name] for name in fields) for rule in api.get(ANN, **query)["items"]]


def test_habits_become_nodes_that_decide_and_that_edits_outlast(site):
    api = taught(site)
    said = ask(api, contact="+441614960100")
    assert (said["activity"], said["source"]) == ("rejected", "rule")
    assert said["rule"]["rule"] == "IF contact is #1 THEN outcome is rejected"
    assert 0.8 <= said["confidence"] < 1
    assert (said["rule"]["rule"], "learned") in rows(site, RULE, "text", "origin")
    assert [id for (id,) in rows(site, HAS_RULE, "target")] == [
        i for (i,) in rows(site, RULE, "id")
    ]

    id = said["rule"]["id"]
    assert api("PATCH", f"{ANN}/{id}", {"enabled": False}).json["state"] == "disabled"
    own = add(api, f"if contact is {MUM} and mood is Low then outcome is reject")
    assert own["rule"] == "IF contact is #2 AND mood is low THEN outcome is rejected"
    load_calls(site, calls(SELLER, "rejected", 10, range(40, 50)))
    learn(site)
    assert ask(api, contact=SELLER)["source"] == "guess"
    assert ask(api, contact="#2", context={"Mood": "LOW"})["rule"]["id"] == own["id"]
    assert ask(api, contact="#2")["activity"] == "accepted"

    api("PATCH", f"{ANN}/{id}", {"enabled": True})
    learn(site)
    assert (id, 50) in listed(api, "id", "hits")


def test_a_deleted_habit_stays_away_although_its_hours_shift(embedded):
    day = [line for hour in (9, 10, 11, 12) for line in calls(MUM, "accepted", hour)]
    api = taught(embedded, [*day, *(c for h in (18, 19, 20) for c in calls(MUM, "rejected", h))])
    evening = ask(api, time="Wed 19:00")
    assert (evening["activity"], evening["source"]) == ("rejected", "rule")
    assert api("DELETE", f"{ANN}/{evening['rule']['id']}").status_code == 204
    load_calls(embedded, calls(MUM, "rejected", 21))
    learn(embedded)
    assert ask(api, time="Wed 19:00")["source"] == "guess"
    assert ("rejected", "deleted") in listed(api, "value", "state", deleted=True)
    assert {value for (value,) in listed(api, "value")} == {"accepted"}


def test_rewording_a_learned_rule_replaces_it_for_good(embedded):
    api = taught(embedded)
    old = ask(api, contact=SELLER)["rule"]["id"]
    new = api("PATCH", f"{ANN}/{old}", {"rule": "IF contact is #1 THEN outcome is missed"}).json
    load_calls(embedded, calls(SELLER, "rejected", 10, [41]))
    learn(embedded)
    assert listed(api, "id", "origin")[0] == (new["id"], "own")
    assert "rejected" not in [value for (value,) in listed(api, "value")]


def test_habits_follow_the_persons_clock_across_daylight_saving(embedded):
    api = taught(embedded, [*calls(MUM, "rejected", 8), *calls(MUM, "accepted", 9)])
    for moment in ("2026-01-06T07:00Z", "2026-07-07T06:00Z", "2026-07-07T08:00-05:00", "Tue 8am"):
        assert ask(api, time=moment)["activity"] == "rejected", moment
    assert ask(api, time="2026-07-07T07:00Z")["activity"] == "accepted"


def test_each_person_sets_their_own_confidence_and_it_applies_at_once(embedded):
    mostly = [*calls(SELLER, "rejected", 10), *calls(SELLER, "accepted", 10)[::3]]
    api = taught(embedded, [*mostly, *calls(MUM, "missed", 10)])
    assert ask(api, contact=SELLER)["source"] == "guess"
    assert api("PUT", f"{ANN}/confidence", {"confidence": 0.6}).json["confidence"] == 0.6
    assert ask(api, contact=SELLER)["source"] == "rule"
    assert "0 had changed" in learn(embedded)
    none = api("PUT", f"{ANN}/confidence", {"confidence": 1}).json
    assert none["items"] == [] and none["remarks"]["calls"]


def test_sensors_fill_in_what_a_question_leaves_out_and_rules_chain(embedded):
    api = taught(embedded)
    add(api, "IF wifi is Corp THEN location is office")
    add(api, "IF location is office AND battery < 20 THEN outcome is missed")
    api.post({"type": "context", "user": "ann", "key": "wifi", "value": "CORP"})
    said = ask(api, contact=MUM, context={"battery": 5})
    assert said["activity"] == "missed"
    fired = [step["value"] for step in said["trace"] if step["kind"] == "fired"]
    assert fired[-2:] == ["office", "missed"]
    assert any("person's own" in step["text"] for step in said["trace"] if step["kind"] == "lost")
    assert ask(api, contact=MUM, location="home", context={"battery": 5})["activity"] == "accepted"

    whens = [sorted(way["when"]) for way in ask(api, "ways", activity="miss")["items"]]
    assert ["battery < 20", "wifi is corp"] in whens


def test_an_incoming_call_has_rules_of_its_own_and_is_never_outgoing(embedded):
    rung_back = [*calls(SELLER, "rejected", 10), *calls(SELLER, "outgoing", 10)]
    api = taught(
        embedded, [*rung_back, *calls(MUM, "accepted", 10)[1:], *calls("taxi", "outgoing", 10)[2:]]
    )
    assert ask(api, contact=SELLER)["source"] == "guess"
    said = ask(api, contact=SELLER, direction="incoming")["rule"]["rule"]
    assert said == "IF direction is incoming AND contact is #1 THEN outcome is rejected"
    assert ask(api, contact="taxi")["activity"] == "outgoing"
    assert ask(api, contact="taxi", direction="incoming")["activity"] in ("accepted", "rejected")


def test_a_likely_slip_in_a_rule_is_pointed_out(embedded):
    load(embedded, visits="user,location\nann,home", usage="user,app,mood\nann,mail,calm")
    api = Api(embedded)
    assert add(api, "IF location is home AND mood is low THEN outcome is missed")["doubts"] == []
    assert add(api, "IF mod is low AND location is Home THEN outcom is missed")["doubts"] == [
        "Their data has no fact mod yet. Is it mood?",
        "They have not been at Home yet. Is it home?",
        "No rule tests outcom yet. Is it outcome?",
    ]


def test_a_decision_heeds_an_edit_that_another_process_has_just_taken(embedded):
    api, other = taught(embedded), Api(embedded)
    assert ask(other, contact=MUM)["activity"] == "accepted"
    add(api, "IF contact is #2 THEN outcome is missed")
    headers = {"Authorization": f"Bearer {other.key}"}
    said = other.app.test_client().post(f"{ANN}/decision", json={"contact": MUM}, headers=headers)
    assert said.json["activity"] == "missed"
    assert "hash" not in json.dumps(ask(api, contact="+44 161 496 0555"))


def test_a_new_caller_has_a_number_at_once(embedded):
    api = taught(embedded)
    assert ask(api, contact=MUM)["source"] == "rule"
    api.post({"type": "call", "user": "ann", "contact": "+441614960777", "outcome": "missed"})
    assert [each["contact"] for each in api.get(f"{ANN}/contacts")["items"]] == ["#1", "#2", "#3"]
    assert ask(api, contact="#3")["trace"][0]["text"] == "Given: contact is #3"


def test_the_timetable_covers_the_week_and_shows_a_rule_across_midnight(embedded):
    api = taught(embedded)
    add(api, "IF time is Sun 22:00-07:00 THEN outcome is missed")
    week = ask(api, "timetable")["items"]
    missed = [(s["day"], s["start"], s["end"]) for s in week if s["activity"] == "missed"]
    assert missed == [("Mon", "00:00", "07:00"), ("Sun", "22:00", "24:00")]
    assert sum(stretch["end"] == "24:00" for stretch in week) == 7


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("reject calls", "expected"),
        ("IF mood is low THEN outcome is eaten", "outcome is one of"),
        ("IF contact is #9 THEN outcome is missed", "no contact #9"),
        ("IF contact > 5 THEN outcome is missed", "contact is text"),
        ("IF mood is low THEN app is nonesuch", "No app has"),
        ("IF mood is low THEN contact is bob", "who is calling"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_and_nothing_is_stored(embedded, rule, cause):
    load_calls(embedded, HABITUAL[:3])
    answer = Api(embedded)("POST", ANN, {"rule": rule})
    assert answer.status_code == 422 and cause in answer.json["detail"]
    assert rows(embedded, RULE) == []


def test_rules_are_the_same_in_any_row_order_and_with_another_secret(embedded, site):
    shuffled = random.Random(0).sample(HABITUAL, len(HABITUAL))
    first, second = taught(embedded), taught(site, shuffled)
    assert first.get(ANN) == second.get(ANN)
    assert first.get(ANN)["items"]


def test_no_number_is_stored_in_clear_and_erasure_reaches_everybodys_rules(embedded):
    api = taught(
        embedded, [*HABITUAL, *calls("bob", "missed", 10), *calls(MUM, "missed", 9, user="bob")]
    )
    add(api, "IF contact is one of (bob, +44 161 496 0999) THEN outcome is rejected")
    add(api, "IF forwarded_to is +44 161 496 0998 THEN outcome is missed")
    stored = repr([rows(embedded, shape) for shape in (RULE, HABITS, LOG)])
    assert "1614960" not in stored.replace(" ", "")
    assert pseudonymised(read_whole(embedded)).tables[RULE].is_empty()
    assert len(api.get("/v1/users/ann/export")["rules"]) == len(listed(api, "id"))

    bob = embedded.secret.digest("contact", "bob")
    assert bob in stored
    erase(embedded, "bob", "test")
    assert bob not in repr([rows(embedded, shape) for shape in (RULE, HABITS)])
    assert {user for (user,) in rows(embedded, RULE, "user")} == {"ann"}
    assert ask(api, contact="+441614960999")["activity"] == "rejected"
    assert ask(api, contact=SELLER)["activity"] == "rejected"
    assert api("POST", "/v1/users/bob/rules", {"rule": "IF a is b THEN c is d"}).status_code == 404


def test_an_export_carries_edits_and_confidence_to_another_installation(embedded, site, tmp_path):
    api = taught(embedded, [*HABITUAL, *calls("bob", "missed", 10)[2:], "bob,ann,,missed"])
    api("PUT", f"{ANN}/confidence", {"confidence": 0.7})
    api("DELETE", f"{ANN}/{ask(api, contact=SELLER)['rule']['id']}")
    add(api, 'IF contact is one of (bob, #2) AND note is "=é, 007" THEN outcome is rejected')
    export(embedded, tmp_path / "out")
    run_import(site, read([tmp_path / "out"]))
    learn(site)
    assert Api(site).get(ANN, deleted=True) == api.get(ANN, deleted=True)

    file = tmp_path / "out" / "rules.csv"
    file.write_text(file.read_text().replace("outcome is rejected", "outcome is missed"))
    with pytest.raises(InvalidInput, match="row 2: rule and vouch_rule must be as an export"):
        run_import(site, read([file]))


def test_a_habit_names_an_app_now_and_gives_a_list_its_reason_until_the_app_is_blocked(trained):
    api, breakfast = Api(trained), "2026-12-15T06:30"
    [app, *guesses] = ask(api, "apps", ALICE, time=breakfast)["items"]
    assert (app["source"], {each["source"] for each in guesses}) == ("rule", {"guess"})

    def by_habit():
        items = api.page("alice", time=breakfast, n=50)["items"]
        return [item["reasons"][0] for item in items if item["contributions"].get("habit", 0) > 0.5]

    assert by_habit()[0].startswith(f"Goes with {app['name']}, which you use on Mon-Fri 06:")
    assert "habit" not in json.dumps(api.page("alice"))

    assert ask(api, "ways", ALICE, activity=app["name"], **{"for": "usage"})["items"]
    api.judge(app["app"], "malicious")
    assert app["app"] not in json.dumps(ask(api, "apps", ALICE, time=breakfast, n=100))
    assert ask(api, path=ALICE, time=breakfast, **{"for": "usage"})["activity"] != app["app"]
    assert app["app"] not in json.dumps(ask(api, "timetable", ALICE, **{"for": "usage"}))
    assert ask(api, "ways", ALICE, activity=app["app"], **{"for": "usage"})["items"] == []
    assert app["name"] not in "".join(by_habit())


def test_a_persons_own_rule_puts_an_app_first_on_another_server_too(trained):
    api, other = Api(trained), Api(trained)
    wanted = api.apps("aaron", n=30)[-1]
    assert other.apps("aaron", **{"context.weather": "rain"})[0] != wanted
    add(api, f"IF weather is rain THEN app is {wanted}", "/v1/users/aaron/rules")
    [first] = other.page("aaron", n=1, **{"context.weather": "Rain"})["items"]
    assert (first["app"], first["reasons"][0]) == (
        wanted,
        "Your rules call for it when weather is rain",
    )


def test_the_command_line_lists_predicts_and_edits(vouch, tmp_path):
    header = "user,contact,time,outcome\n"
    vouch("import", write_tables(tmp_path / "in", calls=header + "\n".join(HABITUAL)))
    vouch("rules", "confidence", "ann", "0.8")
    [rule] = [each for each in vouch.table("rules", "list", "ann") if "rejected" in each["rule"]]
    assert float(rule["support"]) == pytest.approx(40 / 79, abs=1e-3)

    questions = tmp_path / "any name.csv"
    questions.write_text(
        f"Questions\n\nUser;Contact;Outcome\nann;{SELLER};declined\nzed;#7;\nann;stranger;\nann;#2;\n"
    )
    answers = vouch.table("rules", "predict", questions, "--for", "calls")
    assert [each["source"] for each in answers] == ["rule", "none", "guess", "rule"]
    assert [each["activity"] for each in answers[::3]] == ["rejected", "accepted"]
    assert (answers[0]["rule"], answers[2]["rule"]) == (rule["rule"], "")

    vouch("rules", "disable", "ann", rule["id"])
    said = vouch("rules", "decide", "ann", "--context", f"contact={SELLER}").stdout
    assert "No rule fires" in said and "Best guess: outcome is rejected" in said
    assert 'no user "zed"' in vouch("rules", "list", "zed", status=1).stderr
