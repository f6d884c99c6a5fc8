"""What each kind of column accepts."""

from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from graph.errors import InvalidInput
from graph.files import ReadOptions, read, read_records
from graph.tables import APPS, TABLES, USAGE

MORNING = datetime(2026, 3, 25, 9, 30, tzinfo=UTC)
MIDNIGHT = datetime(2026, 3, 25, tzinfo=UTC)
BAD = "a problem"


@pytest.fixture
def column(tmp_path):
    def column(name, values, table="usage", separator=",", **options):
        keys = [pl.lit("k").alias(c.name) for c in TABLES[table].columns if c.required]
        path = tmp_path / f"{table}.csv"
        pl.DataFrame({name: values}).with_columns(keys).write_csv(path, separator=separator)
        found = dict(
            read([path], options=ReadOptions(**options))[0].frame.select("row", name).rows()
        )
        return [found.get(row, BAD) for row in range(2, len(values) + 2)]

    return column


def post(table=USAGE, **fields):
    return read_records(
        [{c.name: "k" for c in table.columns if c.required} | fields], table, "events"
    )


@pytest.mark.parametrize(
    ("value", "time", "offset", "naive"),
    [
        ("2026-03-25T09:30:00Z", MORNING, None, False),
        ("2026-03-25T09:30:00+00:00", MORNING, 0, False),
        ("2026-03-25 15:00:00.000+05:30", MORNING, 330, False),
        ("2026-03-25T04:30-0500", MORNING, -300, False),
        ("2026-03-25 09:30:00 UTC", MORNING, None, False),
        ("2026-03-25 09:30:00", MORNING, None, True),
        ("20260325T093000Z", MORNING, None, False),
        ("20260325093000", MORNING, None, True),
        (1774431000, MORNING, None, False),
        (1774431000000, MORNING, None, False),
        ("1774431000.123", MORNING + timedelta(milliseconds=123), None, False),
        (20260325, MIDNIGHT, None, True),
        ("25.03.2026 9:30", MORNING, None, True),
        ("3/25/26 9:30 AM", MORNING, None, True),
        ("3/25/2026 12:00:00 a.m.", MIDNIGHT, None, True),
        ("2026/03/25", MIDNIGHT, None, True),
        ("25-Mar-26", MIDNIGHT, None, True),
        ("March 25th, 2026 at 9:30am", MORNING, None, True),
        ("Wed, 25 Mar 2026 10:30:00 +0100", MORNING, 60, False),
        ("Wed Mar 25 09:30:00 UTC 2026", MORNING, None, False),
        (46106.3958333333, MORNING, None, True),
        ("46106,3958333333", MORNING, None, True),
        ("n/a", None, None, False),
    ],
)
def test_time_spellings(value, time, offset, naive):
    assert post(time=value).frame.select("time", "offset", "naive").rows() == [
        (time, offset, naive)
    ]


@pytest.mark.parametrize(
    "value",
    [
        0,
        2026,
        1e30,
        "inf",
        "1970-01-01",
        "9999-12-31",
        "2026-02-30",
        "2026-03-25 25:00",
        "09:30",
        "soon",
        "2026-03-25 09:30:00 CST",
        "2026-03-25T09:30:00+99:00",
        "2026-03-25 13:00 pm",
        True,
        [1],
    ],
)
def test_implausible_time_is_a_problem(value):
    assert post(time=value).problems.select("row", "field").rows() == [(0, "time")]


def test_date_order_comes_from_the_column_or_the_option(column):
    assert column("time", ["03/04/2026", "25/04/2026"])[0].month == 4
    assert column("time", ["03/04/2026", "04/25/2026"])[0].month == 3
    stated = column("time", ["03/04/2026", "25/04/2026"], date_order="month-first")
    assert (stated[0].month, stated[1]) == (3, BAD)


@pytest.mark.parametrize("others", [["2026-04-25"], ["25/04/2026", "04/25/2026"]])
def test_unsettled_date_order_stops_the_file(column, others):
    with pytest.raises(InvalidInput) as error:
        column("time", ["04/04/2026", "03/04/2026", *others])
    assert str(error.value) == (
        'usage.csv, row 3: time "03/04/2026" could be March or April. '
        "Pass date_order=day-first or month-first."
    )


@pytest.mark.parametrize(
    ("name", "separator", "values", "expected"),
    [
        ("seconds", ",", ["1.234", "1e3", "N/A", "1,234.5"], [1.234, 1000, None, 1234.5]),
        ("seconds", ",", ["1,234", "2.5"], [1234, 2.5]),
        ("seconds", ";", ["1.234", "2,5", "1 234,5"], [1234, 2.5, 1234.5]),
        ("seconds", ";", ["1.234", "2.5", "0:01:30"], [1.234, 2.5, 90]),
        ("seconds", ",", ["-1", "inf", "1e13", "1,2,3", "."], [BAD] * 5),
        ("count", ",", ["3.0", "10,000+", "1,000", "2.5", "1.234"], [3, 10_000, 1000, BAD, BAD]),
        ("count", ";", ["1.200", "7"], [1200, 7]),
    ],
)
def test_number_spellings(column, name, separator, values, expected):
    assert column(name, values, separator=separator) == expected


def test_bounds_can_settle_the_decimal_mark(column):
    assert column("lon", ["-111.685", "181"], "locations", ";") == [-111.685, BAD]


@pytest.mark.parametrize(
    ("value", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_unsettled_decimal_mark_stops_the_file(column, value, point, comma):
    with pytest.raises(InvalidInput, match=r"row 2.*could be 1\.234 or 1234\. Pass decimal=point"):
        column("seconds", [value], separator=";")
    assert column("seconds", [value], separator=";", decimal="point") == [point]
    assert column("seconds", [value], separator=";", decimal="comma") == [comma]


def test_ids_are_text(column):
    values = [" 007 ", "NA", "null", "é" * 256, "x" * 257, "a\tb", "1.23457E+15"]
    assert column("location", values) == ["007", "NA", "null", "é" * 256, BAD, BAD, BAD]


def test_accents_and_line_breaks_have_one_spelling():
    frame = post(APPS, id="cafe\u0301", name="a\r\nb\rc").frame
    assert frame.select("id", "name").rows() == [("caf\u00e9", "a\nb\nc")]


@pytest.mark.parametrize("copies", [1, 100])
def test_words_match_in_any_case(column, copies):
    assert (
        column("offered", ["Yes", "0", "-", "maybe"] * copies, "apps")
        == [True, False, None, BAD] * copies
    )
    assert column("verdict", ["BENIGN", "fine"] * copies, "apps") == ["benign", BAD] * copies
    assert (
        column("timezone", ["europe/paris", "Paris"] * copies, "users")
        == ["Europe/Paris", BAD] * copies
    )


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("category", "b | a||b", ["b", "a"]),
        ("category", ["b", 7, None], ["b", "7"]),
        (
            "permissions",
            "internet; Android.Permission.Camera,com.x.Y INTERNET",
            ["CAMERA", "INTERNET", "com.x.Y"],
        ),
        ("permissions", "['CAMERA']", ["CAMERA"]),
        ("permissions", "None", []),
        ("permissions", [], []),
        ("permissions", " ", None),
        ("permissions", "n/a", None),
    ],
)
def test_lists(field, value, expected):
    assert post(APPS, **{field: value}).frame[field].to_list() == [expected]


def test_extra_is_sorted_and_spelled_one_way():
    reading = post(
        **{" Z=z ": "TRUE", "row": "3.0", "blank": " ", "context": {"A": 3.0, "*": [1, 2]}}
    )
    assert reading.frame["extra"].to_list() == [["*=1|2", "a=3", "row=3", "z_z=true"]]


def test_records_are_judged_one_by_one():
    good = {"user": "a", "app": 7}
    records = [
        good,
        {},
        good | {"user": {"id": 1}},
        good | {"app": "\ud800"},
        {"User ID": 1, "app": 7},
        5,
    ]
    reading = read_records(records, USAGE, "events")
    assert reading.frame.select("row", "user").rows() == [(0, "a"), (4, "1")]
    assert set(reading.problems["row"]) == {1, 2, 3, 5}


def test_ambiguous_record_is_not_told_to_pass_an_option():
    with pytest.raises(InvalidInput, match=r"March or April\. Send ISO 8601"):
        post(time="03/04/2026")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.datetimes(datetime(1991, 1, 1), datetime(2068, 1, 1)),
    st.integers(-720, 840),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%f%:z", "%d %B %Y %I:%M:%S.%f %p %z", "%Y%m%dT%H%M%S.%f%z"]
    ),
)
def test_written_time_reads_back(wall, offset, spelling):
    time = wall.replace(
        microsecond=wall.microsecond // 1000 * 1000, tzinfo=timezone(timedelta(minutes=offset))
    )
    assert post(time=time.strftime(spelling)).frame.select("time", "offset").rows() == [
        (time, offset)
    ]


WORDS = st.sampled_from(["a", "a b", " a", "007", "3.0", "TRUE", "1e+5", "#N/A", "n/a", "missed"])
NUMBERS = st.sampled_from([0, 3, 3.0, 1.234, 1e-7, -1, 1e12, 2e12, True, None])
TIMES = st.builds(
    "{}T{}{}{}".format,
    st.sampled_from(["2026-03-04", "2026-02-30", "1990-01-01", "2098-12-31"]),
    st.sampled_from(["00:00:00", "23:59:59", "24:00:00", "23:59:60"]),
    st.sampled_from(["", ".1", ".9999", ".123456789"]),
    st.sampled_from(["", "Z", "+00:00", "+05:30", "-03:30", "+15:00"]),
)
EVENTS = st.fixed_dictionaries(
    {"user": st.just("u") | WORDS, "contact": st.just("+14155550100")},
    optional={
        "time": TIMES,
        "count": NUMBERS,
        "seconds": NUMBERS,
        "outcome": st.just("missed") | WORDS,
        "context": st.dictionaries(st.sampled_from(["a", "a1", "date", "B"]), WORDS | NUMBERS),
    },
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(EVENTS, min_size=1, max_size=2))
def test_event_reads_the_same_alone_as_in_a_large_batch(events):
    few, many = (read_records(events * n, TABLES["calls"], "events") for n in (1, 30))
    assert_frame_equal(few.frame, many.frame.filter(pl.col("row") < len(events)), check_exact=True)


TEXT = st.text(
    st.characters(exclude_categories=[]) | st.sampled_from("0123456789-/:.,+eT \0|\ud800"),
    max_size=20,
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(list(TABLES.values())), st.data())
def test_any_json_record_is_either_read_or_reported(table, data):
    keys = st.sampled_from([c.name for c in table.columns] + ["context", "date", "row"]) | TEXT
    records = data.draw(st.lists(st.dictionaries(keys, JSON, max_size=5), max_size=3))
    try:
        reading = read_records(records, table, "events")
    except InvalidInput:
        return
    assert sorted([*reading.frame["row"], *set(reading.problems["row"])]) == list(
        range(len(records))
    )
    assert reading.frame.schema == post(table).frame.schema
    assert all(line.encode() for line in reading.describe(10))
