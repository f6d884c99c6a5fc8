"""What any released format stored opens whole. The fixtures never change."""

import json
import shutil
from pathlib import Path

import pytest

from graph import migrations
from graph.backup import read_backup
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.schema import CALLED, USED, USER, VISITED
from graph.settings import Settings
from graph.stores.base import SHAPES
from tests.graph.formats.make import decisions
from tests.support import Api, every_list, rows, train
from workers.backups import bring_back

FORMATS = [
    Path(__file__).with_name("formats") / str(number)
    for number in range(1, migrations.current_format() + 1)
]


def assert_whole(site, fixture):
    expected = json.loads((fixture / "expected.json").read_text())
    shapes = {shape.name: shape for shape in SHAPES}
    for name, table in expected["graph"].items():
        found = json.loads(json.dumps(rows(site, shapes[name], *table["columns"]), default=str))
        assert found == table["rows"] != [], name
    assert [list(row[:2]) for row in every_list(site)] == expected["lists"]
    if "decisions" in expected:
        assert decisions(site) == expected["decisions"]
    assert Api(site)("GET", "/v1/audit-trail", key=expected["key"]).status_code == 200

    # Events' ids, contacts' hashes and tombstones still match those of the original files.
    def totals():
        return [rows(site, edge, "source", "target", "count") for edge in (USED, CALLED, VISITED)]

    before = totals()
    run_import(site, read([fixture / "files"]))
    assert (totals(), rows(site, USER, "id")) == (before, [("ann",), ("bob",)])


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.name)
def test_an_embedded_store_of_every_format_opens_whole(fixture, tmp_path):
    shutil.unpack_archive(fixture / "home.zip", tmp_path)
    with Installation(Settings(home=tmp_path)) as site:
        assert site.store.head()["format"] == migrations.current_format()
        for shape in SHAPES:  # a change to the schema without a new format fails here
            site.store.scan(shape)
        assert_whole(site, fixture)
        train(site)


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.name)
def test_a_backup_of_every_format_restores_whole_into_either_store(fixture, site):
    bring_back(site, read_backup(fixture / "backup.zip"))
    assert_whole(site, fixture)
    if not site.settings.neo4j_uri or fixture == FORMATS[0]:  # the oldest has the most blanks
        train(site)
