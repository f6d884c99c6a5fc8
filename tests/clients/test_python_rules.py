import dataclasses
from datetime import datetime

import pytest
import vouch_client
from vouch_client import Client, Event, Problem

from server.schemas import rules as schemas

NATTER, PHONE = "org.example.natter", "+44 7700 900123"
TUESDAY = datetime.fromisoformat("2026-03-03T18:00+09:00")


@pytest.mark.parametrize(
    "name",
    ["Cited", "Contact", "Decision", "EditedRule", "LikelyApp", "Rules", "Step", "Stretch", "Way"],
)
def test_results_have_the_servers_fields(name):
    ours = {field.name for field in dataclasses.fields(getattr(vouch_client, name))}
    assert ours == set(getattr(schemas, name).model_fields)


def test_a_person_writes_asks_and_changes_rules_with_their_token(client, url):
    user = "rule/writer #1"
    client.send([Event("call", user, contact=PHONE)])
    with Client(url, client.token(user).token) as own:
        text = f"IF Tue 17:30-18:45 AND contact is {PHONE} THEN outcome is rejected"
        calls = own.add_rule(user, text)
        decision = own.decide(user, time=TUESDAY, contact=PHONE)
        assert (decision.activity, decision.rule.id) == ("rejected", calls.id)
        assert decision.trace[-1].kind == "fired"
        (way,) = own.ways(user, "rejected", contact=PHONE)
        assert (way.when, way.proof) == (("time is Tue 17:30-18:45",), (decision.rule,))

        week = own.timetable(user, contact=PHONE, direction="incoming")
        assert [(s.day, s.start) for s in week if s.rule] == [("Tue", "17:30")]
        assert [each.contact for each in own.contacts(user)] == ["#1"]

        apps = own.add_rule(user, "IF battery < 20 THEN app is Natter")
        apps = own.change_rule(user, apps.id, text="IF battery < 10 THEN app is Natter")
        assert apps.doubts == ("Their data has no fact battery yet.",)
        (stored,) = own.rules(user, subject="usage").items
        assert (stored.id, stored.rule) == (apps.id, apps.rule)
        (app,) = own.apps_now(user, n=1, context={"battery": 5})
        assert (app.name, app.source) == ("Natter", "rule")
        assert own.decide(user, subject="usage", context={"battery": 5}).activity == NATTER

        assert own.change_rule(user, calls.id, enabled=False).state == "disabled"
        assert own.decide(user, time="Tue 18:00", contact=PHONE).source != "rule"
        own.delete_rule(user, calls.id)
        rules = own.set_confidence(user, 0.9)
        assert (rules.confidence, rules.items) == (0.9, (stored,))
        with pytest.raises(Problem, match="mood"):
            own.decide(user, mood="sad")


@pytest.mark.parametrize("id", ["", "typo", "0123456789\n", "IF always THEN outcome is missed"])
def test_a_mistaken_rule_id_is_never_sent(client, id):
    with pytest.raises(ValueError, match="rule's id"):
        client.delete_rule("alice", id)
