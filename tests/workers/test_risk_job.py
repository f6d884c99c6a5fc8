import json

from graph.schema import APP, PERMISSION
from tests.support import load, rows, train


def test_training_stores_what_explains_a_score_and_what_each_permission_allows(site):
    load(site, apps="id,category,permissions,target_sdk\ntorch,Tools,READ_CONTACTS|com.x.Y,15")
    train(site)
    (app,) = site.store.scan(APP).to_dicts()
    assert app["risk_access"] == ["call_log", "contacts", "notifications", "unrecognised"]
    assert json.loads(app["risk_contributions"])[0]["reason"] == app["risk_reason"]
    assert set(rows(site, PERMISSION, "id", "protection", "group", "severity")) == {
        ("READ_CONTACTS", "dangerous", "contacts", 16),
        ("com.x.Y", "unknown", "unknown", 1.5),
    }
