"""What is written reads back unchanged, and is safe to open in a spreadsheet."""

import csv
import io
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.errors import InvalidInput
from graph.files import csv_text, read, read_records, write_table
from graph.tables import TABLES, Kind

SUFFIXES = [".csv", ".jsonl", ".parquet"]
AWKWARD = [
    *("007", "NA", "null", "none", "-", "Total", "1e5", "1.0", "id", "user", "TRUE", "sep=;"),
    *("=1+1", "'=1+1", "''@a", "'a", "'", "+14155550100", "-5", "'-5", "-a", 'a;"b",c'),
]
TEXT = st.sampled_from(AWKWARD) | st.text("'=+-@a1.,;|\" \t\r\né\u0301\u200b", max_size=6)
TIMES = st.builds(
    lambda time, minutes: time.replace(tzinfo=timezone(timedelta(minutes=minutes))).isoformat(),
    st.datetimes(datetime(1991, 1, 1), datetime(2098, 1, 1)),
    st.integers(-720, 840),
)
VALUES = {
    Kind.LIST: st.lists(TEXT, max_size=3),
    Kind.PERMISSIONS: st.lists(TEXT | st.just("android.permission.NA"), max_size=3),
    Kind.CEILINGS: st.just(["android.permission.CAMERA=18", "a.b=3"]),
    Kind.DIGEST: st.just("0e12" * 16),
    Kind.DIGESTS: st.just(["0e12" * 16, "AB" * 32]),
    Kind.NUMBER: st.sampled_from([1.234, 1e-7, 12.0]) | st.floats(0, 90),
    Kind.COUNT: st.integers(0, 10**12),
    Kind.FLAG: st.booleans(),
    Kind.TIME: TIMES | st.just("2026-03-04T10:00:00.123Z"),
    Kind.TIMEZONE: st.just("Etc/GMT+1"),
}
CONTEXT = st.dictionaries(st.sampled_from(["date", "user", "time_utc", "-a", "context.b"]), TEXT)


def records(table):
    def values(required):
        return {
            c.name: st.sampled_from(c.choices) if c.choices else VALUES.get(c.kind, TEXT)
            for c in table.columns
            if (c.required or c.kind is Kind.DIGEST) is required
        }

    record = st.fixed_dictionaries(values(True), optional=values(False) | {"context": CONTEXT})
    return st.lists(record, max_size=5)


def exported(frame):
    """Each time with its own offset, and a column for each key of `extra`."""
    rows = frame.to_dicts()
    for time, offset, naive in (("time", "offset", "naive"), ("end", "end_offset", "end_naive")):
        if time in frame.columns:
            times = [
                row[time].astimezone(timezone(timedelta(minutes=row[offset]))).isoformat()
                if row[offset] is not None
                else row[time] and row[time].isoformat().replace("+00:00", "Z")
                for row in rows
            ]
            frame = frame.with_columns(pl.Series(time, times, pl.String)).drop(offset, naive)
    extras = [dict(pair.split("=", 1) for pair in row["extra"]) for row in rows]
    return frame.drop("row", "extra").with_columns(
        pl.Series(f"context.{key}", [extra.get(key) for extra in extras], pl.String)
        for key in sorted(set().union(*extras))
    )


def read_back(frame, path):
    write_table(frame, path)
    (reading,) = read([path])
    assert reading.describe() == []
    return reading.frame


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.sampled_from(list(TABLES.values())), st.data())
def test_whatever_was_imported_reads_back_unchanged(tmp_path_factory, table, data):
    frame = read_records(data.draw(records(table)), table, "records").frame
    for suffix in SUFFIXES:
        back = read_back(exported(frame), tmp_path_factory.getbasetemp() / (table.name + suffix))
        assert back.drop("row").rows() == frame.drop("row").rows()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_ids_stay_as_they_are(tmp_path, suffix):
    back = read_back(pl.DataFrame({"id": AWKWARD}), tmp_path / f"users{suffix}")
    assert back["id"].to_list() == AWKWARD


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("zone", "offset"), [("UTC", None), ("Asia/Kolkata", 330)])
def test_native_time_keeps_its_instant_and_offset(tmp_path, suffix, zone, offset):
    time = datetime(2026, 3, 4, 4, 30, 0, 123_000, UTC)
    times = pl.Series([time]).dt.convert_time_zone(zone)
    back = read_back(
        pl.DataFrame({"user": "a", "app": "b", "time": times}), tmp_path / f"usage{suffix}"
    )
    assert back.select("time", "offset", "naive").rows() == [(time, offset, False)]


def test_only_what_a_spreadsheet_would_run_is_guarded():
    cells = {"=A1": "'=A1", "@a": "'@a", "\ta": "'\ta", "-1+1": "'-1+1", "+15550100": "'+15550100"}
    cells |= {"'=A1": "''=A1", "'a": "'a", "-1.5": "-1.5", "a=b": "a=b"}
    frame = pl.DataFrame({"=text": list(cells), "list": [[cell, "x"] for cell in cells], "n": -2})
    header, *rows = csv.reader(io.StringIO(csv_text(frame)))
    assert header == ["'=text", "list", "n"]
    assert [row[0] for row in rows] == list(cells.values())
    assert rows[0] == ["'=A1", "'=A1|x", "-2"]


def test_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"must end in \.csv"):
        write_table(pl.DataFrame({"id": ["a"]}), tmp_path / "apps.xlsx")
