"""Store a small installation in the present format: python -m tests.graph.formats.make

Run it once, when a format is introduced. Its people, key and secret are made up.
"""

import json
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from graph import migrations, records, schema
from graph.app_lists import save_app_list
from graph.erasure import erase
from graph.events import store_events
from graph.installation import Installation
from graph.keys import create_key
from graph.settings import Settings
from graph.verdicts import set_verdict
from server.habits.edits import add_rule
from server.habits.facts import at_the_time
from server.habits.rulebook import rulebook
from server.live.catalogue import Catalogue
from tests.support import every_list, load, rows, train, write_tables
from tests.workers.test_data import AWKWARD
from workers.backups import back_up

# Times far ahead outlast retention.
TABLES = AWKWARD | {
    "visits_recent": "user,location,time\nann,park,2089-01-01T09:00+01:00",
    "apps_more": "id,name,description,category\n"
    "chess,Chess,board game,Games > Board\ngo,Go,board game,",
    "usage_recent": "user,app,time,mood\nbob,chess,2089-01-01T09:00+01:00,calm",
    "calls_recent": "user,contact,time,outcome\nann,bob,2089-01-01T09:00Z,missed",
    "installs_recent": "user,app,time,version\nbob,chess,2089-01-01T09:00Z,1.0",
    "users_more": "id,caution,rule_out\nann,relaxed,\nbob,,microphone",
    "apps_android": "id,version,permissions,max_sdk,target_sdk\ncam,2,CAMERA|NFC,NFC=22,30",
    "versions": "app,version,permissions,turn\ncam,1,CAMERA,1",
    "blocklist": f"sha256,label\n{'ab' * 32},Made up",
    "inventories": "user,device,app,time,vouch_latest\nbob,phone,chess,2089-01-01T09:00Z,true",
    "context": "user,time,key,value,end\nbob,2089-01-01T08:00Z,wifi,home,2089-01-01T10:00Z",
    "calls_habit": "user,contact,time,outcome\n"
    + "\n".join(f"bob,seller,2089-01-{day:02}T09:00Z,rejected" for day in range(1, 29)),
    "feedback_recent": "user,app,type,time\nann,chess,impression,2089-01-01T09:00Z",
}


RECORDS = (
    *(records.APP_LIST, records.BLOCK, records.EVALUATION, records.HABITS),
    *(records.INVENTORY, records.VERSION),
)
OWN_RULE = (
    "IF time is Fri 22:00-07:00 AND contact is not ann AND battery < 5 THEN outcome is missed"
)
QUESTIONS = [
    ("bob", {"contact": "seller", "time": "2089-01-01T09:00Z"}),
    ("bob", {"contact": "seller", "time": "Sat 01:00", "battery": "4"}),
    ("ann", {"contact": "bob", "time": "Mon 12:00"}),
]


def decisions(site):
    """By a learned rule, a person's own, and a guess."""
    found = []
    for user, given in QUESTIONS:
        book = rulebook(site, user)
        decision = book.base.decide("outcome", at_the_time(site, book, given))
        found.append([decision.value, decision.entry and book.text(decision.entry.rule)])
    return found


def learned_from_many(tx):
    """What two people are too few to produce."""
    tx.put(schema.SEGMENT, id="1", name="Games", size=1)
    tx.put(schema.IN_SEGMENT, source="bob", target="1")
    report = '{"comparison": [], "leads": [], "gains": [], "growth": []}'
    tx.put(records.EVALUATION, id="latest", position=1, finished=datetime.now(UTC), report=report)


def main():
    folder = Path(__file__).with_name(str(migrations.current_format()))
    folder.mkdir()
    write_tables(folder / "files", **TABLES)
    with tempfile.TemporaryDirectory() as home:
        with Installation(Settings(home=home, retention_days=30)) as site:
            load(site, **TABLES)
            erase(site, "idle", "fixture")
            train(site)
            key = create_key(site, "admin", "fixture", "fixture")[1]
            set_verdict(site.store, "chess", "benign", "fixture")
            store_events(site, [{"type": "dismiss", "user": "ann", "app": "go"}])
            save_app_list(site.store, "approved", ["chess"], "fixture")
            add_rule(site, Catalogue(site.store, None), "bob", OWN_RULE)
            decided = decisions(site)
            site.store.write(learned_from_many)
            back_up(site, folder / "backup.zip")
            graph = {
                shape.name: {"columns": list(shape.columns), "rows": rows(site, shape)}
                for shape in (*schema.NODES, *schema.EDGES, *RECORDS)
            }
            lists = [row[:2] for row in every_list(site)]
        shutil.make_archive(folder / "home", "zip", home)
    expected = {"key": key, "lists": lists, "decisions": decided, "graph": graph}
    (folder / "expected.json").write_text(json.dumps(expected, default=str) + "\n")


if __name__ == "__main__":
    main()
