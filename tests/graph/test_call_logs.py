"""Call-log backups from Android phones. Every file here is generated, with made-up people."""

import gzip
import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from graph.errors import InvalidInput, OptionNeeded
from graph.files import ReadOptions, backup_xml, read
from graph.imports import run_import, stage
from graph.records import BATCH
from graph.schema import CALL_EVENT, CALLED, IS
from tests.support import Api, load, rows

ANN = ReadOptions(user="ann")
WHEN = datetime(2026, 3, 3, 16, 45, 7, 250_000, UTC)
NUMBER = "+447700900123"
HEAD = (
    "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\n<!--Made up for a test-->\n"
    '<?xml-stylesheet type="text/xsl" href="calls.xsl"?>\n'
)


def call(minutes=0, **given):
    date = round((WHEN + timedelta(minutes=minutes)).timestamp() * 1000)
    usual = {"number": NUMBER, "duration": 30, "date": date, "type": 1, "presentation": 1}
    named = {"contact_name": "Ysolde &#55357;&#56832;&#0; &amp; co"}
    pairs = (f'{k}="{v}"' for k, v in (usual | named | given).items() if v is not None)
    return f"  <call {' '.join(pairs)} />\n"


def log(*calls):
    return f'{HEAD}<calls count="999">\n{"".join(calls)}</calls>'


@pytest.fixture
def reading(tmp_path):
    def read_one(text, name="calls-20260304.xml", options=ANN):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (found,) = read([tmp_path / name], options=options)
        return found

    return read_one


def test_each_type_of_call_has_its_outcome(reading):
    found = reading(log(*(call(n, type=n) for n in (*range(1, 8), 42)), call(50, duration=0)))
    assert found.frame.select("outcome", "seconds").rows() == [
        *[("accepted", 30), ("outgoing", 30), ("missed", 0), ("missed", 0), ("rejected", 0)],
        *[("rejected", 0), ("accepted", 30), (None, 30), ("rejected", 0)],
    ]
    assert found.notes[0].endswith("have no outcome: 1.")


def test_hidden_numbers_are_one_contact_and_a_short_code_is_no_user(embedded, reading):
    load(embedded, users="id\n112\n-1")
    hidden = [call(n, number=text) for n, text in enumerate(["", "-1", "-2", "-3", "null", None])]
    others = [call(10, number="Private", presentation=2), call(11, number="112")]
    run_import(embedded, [reading(log(*hidden, *others))])
    assert rows(embedded, CALLED, "count") == [(1,), (7,)]
    assert rows(embedded, CALL_EVENT, "relationship") == [("withheld",)] * 7 + [(None,)]
    assert not set(rows(embedded, CALLED, "target")) & set(rows(embedded, IS, "source"))


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("Mar 3, 2026 11:45:07\u202fAM", -300),
        ("Mar 3, 2026 10:15:07 PM", 330),
        ("Mar 4, 2026 12:45:07 a.m.", 480),
        ("4 Mar 2026 05:45:07", 780),
        ("3 Mar 2026 05:45:07", -660),
        ("03.03.2026 17:45:07", 60),
        ("03.03.26 18.45.07", 120),
        ("3/4/26 1:45 AM", 540),
        ("2026. 3. 4. 오전 1:45:07", 540),
        ("2026年3月3日 下午4:45:07", 0),
        ("٣/٣/٢٠٢٦ ٧:٤٥:٠٧ م", 180),  # noqa: RUF001
        ("3 มี.ค. 2569 23:45:07", 420),
        ("3 Mar 2026 5:45:07 nachm.", None),  # as far as Vouch can tell, UTC+1 or UTC-11
        ("3 Mar 2026 17:46:07", None),
        ("9 Mar 2026 17:45:07", None),
        ("null", None),
        (None, None),
    ],
)
def test_the_phone_s_clock_gives_the_offset_if_only_one_fits(reading, text, offset):
    frame = reading(log(call(readable_date=text))).frame
    assert frame.select("time", "offset", "naive").rows() == [(WHEN, offset, False)]


def test_any_offset_is_recovered_from_common_spellings(reading):
    draw = random.Random(0)
    cases = [(draw.randrange(10**6), 15 * draw.randrange(-48, 57)) for _ in range(300)]
    for spelling in ("%b %d, %Y %I:%M:%S %p", "%d/%m/%Y %H:%M:%S", "%d de %b. de %Y %H:%M:%S"):
        clocks = ((at, WHEN + timedelta(minutes=at + offset)) for at, offset in cases)
        found = reading(log(*(call(at, readable_date=f"{c:{spelling}}") for at, c in clocks)))
        assert found.frame["offset"].to_list() == [offset for _, offset in cases]


def test_overlapping_backups_count_each_call_once(site, tmp_path):
    twin = call(number="+447700900999")  # in the same millisecond
    old = log(call(readable_date="3 Mar 2026 16:45:07"), twin)
    respelled = call(number="07700 900123", readable_date="Mar 3, 2026 11:45:07 AM")
    (tmp_path / "a.xml").write_text(log(call(5), twin, respelled, call(5)))
    (tmp_path / "b.xml").write_text(old)
    for _ in range(2):
        run_import(site, read([tmp_path / "a.xml", tmp_path / "b.xml"], options=ANN))
        assert rows(site, CALLED, "count") == [(1,), (2,)]
        assert rows(site, CALL_EVENT, "utc_offset") == [(0,), (None,), (None,)]


def test_a_backup_reads_the_same_however_it_was_saved(reading, monkeypatch, tmp_path):
    text = log(*map(call, range(40)))
    expected = reading(text).frame
    monkeypatch.setattr(backup_xml, "_BLOCK", 401)  # so that blocks end inside references
    for data in (
        text.replace("\n", "\r\n").encode("utf-16"),
        b"\xef\xbb\xbf\n" + text.replace("\n", "").encode(),
        text.encode().replace(b"Ysolde", b"\xed\xa0\xbd\x01\xe9"),
    ):
        assert reading(data).frame.equals(expected)
    packed = reading(gzip.compress(text.encode()), "user=ann.xml.gz", ReadOptions())
    assert packed.frame.equals(expected)
    (tmp_path / "sms-20260304.xml").write_text(f"{HEAD}<smses/>")
    assert [each.frame.height for each in read([tmp_path], options=ANN)] == [40, 40]
    assert reading(log()).frame.is_empty()


REFUSED = {
    "text messages": f'{HEAD}<smses count="1"><sms address="{NUMBER}" body="&#55357;"/></smses>',
    "cut short.*line 6": log(call(), call())[:-40],
    "cut short.*line 1": "",
    "DOCTYPE": '<!DOCTYPE calls [<!ENTITY a "b">]><calls><call number="&a;"/></calls>',
    "not valid XML": log(call(number="&a;")),
    "levels of nesting": log("<call>" * 30),
    "characters in one element": log(call(contact_name="x" * 2**23)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_whole_call_log_is_refused(reading, message):
    with pytest.raises(InvalidInput, match=f"calls-20260304.xml .*{message}"):
        reading(REFUSED[message])


def test_a_huge_file_is_refused_unread_and_a_log_needs_its_owner(reading, tmp_path):
    with pytest.raises(OptionNeeded) as caught:
        reading(log(call()), "big.xml", ReadOptions())
    assert caught.value.options == ("user",)
    with (tmp_path / "big.xml").open("ab") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(InvalidInput, match="bytes for a call log"):
        read([tmp_path / "big.xml"], options=ANN)


def test_no_name_or_number_is_staged_stored_or_repeated(embedded, reading):
    bad = [call(1, date=None), call(2, duration=f"x{NUMBER}"), call(3, date=f"{NUMBER}x")]
    found = reading(text := log(call(), *bad))
    assert found.problems.select("row", "field").rows() == [
        (2, "time"),
        (3, "seconds"),
        (4, "time"),
    ]
    stage(embedded, [found])
    (staged,) = embedded.store.scan(BATCH)["rows"]
    told = [*found.describe(), repr(pl.read_parquet(staged).rows())]

    api = Api(embedded)
    query = {"name": "calls.xml", "user": "bob", "skip_bad_rows": "true"}
    answer = api("POST", "/v1/imports", query_string=query, data=text)
    assert answer.json["rows"] == 1
    told += [answer.text, str(api.get("/v1/users/bob/export"))]
    told += [
        file.read_text("latin-1") for file in embedded.settings.home.iterdir() if file.is_file()
    ]
    assert [secret for secret in ("7700900123", "Ysolde") if secret in "".join(told)] == []
