"""Finding files, their formats, their headers and their rows."""

import gzip
import json
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from graph.errors import InvalidInput
from graph.files import ReadOptions, read

PLAIN = "user,app,time,seconds,weather\n007,maps,2026-03-25T09:30:00,1.5,sunny\nbo,mail,,1200,\n"
ROWS = [
    {
        "user": "007",
        "app": "maps",
        "time": datetime(2026, 3, 25, 9, 30),
        "seconds": 1.5,
        "weather": "sunny",
    },
    {"user": "bo", "app": "mail", "time": None, "seconds": 1200.0, "weather": None},
]


@pytest.fixture
def load(tmp_path):
    def load(content, name="usage.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        (reading,) = read([path], options=ReadOptions(**options))
        return reading

    return load


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def assert_same_data(reading, expected):
    assert reading.describe(5) == []
    assert_frame_equal(reading.frame.drop("row"), expected.frame.drop("row"))


def test_frame_has_every_declared_column(load):
    assert load(PLAIN).frame.row(0, named=True) == {
        "user": "007",
        "app": "maps",
        "time": datetime(2026, 3, 25, 9, 30, tzinfo=UTC),
        "offset": None,
        "naive": True,
        "count": None,
        "seconds": 1.5,
        "location": None,
        "recommendation": None,
        "id": None,
        "vouch_expired": None,
        "row": 2,
        "extra": ["weather=sunny"],
    }


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace(",", ";").replace("1.5", "1,5"),
        PLAIN.replace(",", "\t"),
        "sep=:\n" + PLAIN.replace("2026-03-25T09:30:00", "20260325T093000").replace(",", ":"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("sunny", "sunny,").replace("1200,", "1200,,"),
        PLAIN.replace("\n", "\n\n,,,,\n"),
        PLAIN.replace(",", ", "),
        '"Usage, by\napp"\n\n' + PLAIN,
        "Report for user 7\n\n" + PLAIN,
        PLAIN.replace("user,app,time", " User ID ,APP_ID,Timestamp"),
        PLAIN.replace("weather", "context.Weather"),
        PLAIN.replace("time", "date,time").replace("T09", ",09").replace("mail,", "mail,,"),
        "".join(f"{i or ''},{line}\n" for i, line in enumerate(PLAIN.splitlines())),
        PLAIN + PLAIN.splitlines()[0],
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
    ],
)
def test_way_of_saving_does_not_change_the_data(load, content):
    assert_same_data(load(content), load(PLAIN))


def test_every_format_gives_the_same_frame(load, tmp_path):
    frame = pl.DataFrame(ROWS)
    frame.write_ndjson(tmp_path / "usage.jsonl")
    frame.write_json(tmp_path / "usage (1).json")
    nested = frame.with_columns(context=pl.struct("weather")).drop("weather")
    nested.write_parquet(tmp_path / "usage_part2.parquet")
    nested.write_ndjson(tmp_path / "Usage.NDJSON")
    save_workbook(tmp_path / "usage.xlsx", Sheet1=[frame.columns, *frame.rows()])
    (tmp_path / "usage-2026-01.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    readings = read([tmp_path])
    assert len(readings) == 6
    for reading in readings:
        assert_same_data(reading, load(PLAIN))


def test_native_numbers_ignore_the_decimal_option(tmp_path):
    frame = pl.DataFrame({"user": [7.0], "app": [8], "seconds": [1.234], "level": [1.234]})
    frame.write_parquet(tmp_path / "usage.parquet")
    frame.write_ndjson(tmp_path / "usage.jsonl")
    save_workbook(tmp_path / "usage.xlsx", Sheet1=[frame.columns, *frame.rows()])
    readings = read([tmp_path], options=ReadOptions(decimal="comma"))
    rows = [r.frame.select("user", "app", "seconds", "extra").row(0) for r in readings]
    assert rows == [("7", "8", 1.234, ["level=1.234"])] * 3


@pytest.mark.parametrize(("zone", "offset"), [("UTC", None), ("Asia/Kolkata", 330)])
def test_parquet_zone_gives_offsets_unless_utc(tmp_path, zone, offset):
    instant = datetime(2026, 3, 4, tzinfo=UTC)
    frame = pl.DataFrame({"user": ["a"], "app": ["b"], "time": [instant]})
    frame.with_columns(pl.col("time").dt.convert_time_zone(zone)).write_parquet(
        tmp_path / "usage.parquet"
    )
    assert read([tmp_path])[0].frame.select("time", "offset", "naive").row(0) == (
        instant,
        offset,
        False,
    )


@pytest.mark.parametrize(
    ("names", "cells"), [("Time (UTC)", "2026-03-04 09:30"), ("date,time_utc", "2026-03-04,9:30")]
)
def test_header_that_says_utc_is_believed(load, names, cells):
    frame = load(f"user,app,{names}\na,b,{cells}\n").frame
    assert frame.select("time", "naive").row(0) == (datetime(2026, 3, 4, 9, 30, tzinfo=UTC), False)


def test_rows_are_numbered_as_in_an_editor(load):
    reading = load('Title\n\nid,name,popularity\na,"two\nlines",1\n\nb,B,lots\nc,C,3\n', "apps.csv")
    assert reading.frame.select("name", "row").rows() == [("two\nlines", 4), ("C", 8)]
    assert reading.describe(5) == [
        'apps.csv, row 7: popularity "lots" is not a number from 0 to 1,000,000,000,000.'
    ]


@pytest.mark.parametrize("bad", ["b", "b,x,1,2", 'b,"x"y,1', "b,x,y,", ",x,1", "#REF!,x,1"])
def test_misshapen_row_is_a_problem(load, bad):
    reading = load(f"id,name,popularity\na,A,1\n{bad}\n", "apps.csv")
    assert reading.frame["id"].to_list() == ["a"]
    assert reading.problems["row"].to_list() == [3]


@pytest.mark.parametrize(("name", "column"), [("apps.csv", "popularity"), ("users.csv", "age")])
def test_closing_row_is_a_total_only_if_it_adds_up(load, name, column):
    rows = f"id,{column}\na,1\nb,2\nTotal,"
    assert load(rows + "3", name).describe() == [f"{name}, row 4: is a row of totals. Remove it."]
    assert load(rows + "4", name).frame["id"].to_list() == ["a", "b", "Total"]


def test_workbook_errors_and_rounded_ids_are_problems(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "usage.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["user", "app", "count"], ["a", "b"], [1.2345e15, "b"]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("C2", "=1/0", value="#DIV/0!")
    assert read([tmp_path])[0].problems.select("row", "field").rows() == [(2, "count"), (3, "user")]


def test_value_under_no_header_is_a_problem(load):
    assert load("user,app,\na,b,\nc,d,e\n").problems["row"].to_list() == [3]


def test_broken_json_line_costs_only_its_row(load):
    lines = '{"user": 1, "app": 2, "count": NaN}\n\n{"user":\n[1]\n{"user": 3}\n'
    reading = load(lines, "usage.jsonl")
    assert reading.frame["row"].to_list() == [1]
    assert reading.problems["row"].to_list() == [3, 4, 5]


def test_header_only_file_has_no_rows(load):
    reading = load("user,app,time,count,weather\n")
    assert (reading.frame.height, reading.problems.height) == (0, 0)
    assert reading.frame.schema == load(PLAIN).frame.schema


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("usage.csv", "", "usage.csv has no header"),
        ("usage.csv", "who,app\n", 'no user column.*"who", "app".*map=FILE_COLUMN=user'),
        ("usage.jsonl", '{"who": 1, "app": 2}', "no user column"),
        ("usage.csv", "user,app,App\n", 'two columns for "app"'),
        ("usage.csv", 'user,app\na,"b\nc,d\ne,f\n', "row 2: a quote opens"),
        ("usage.csv", b"user,app\na,b\nc,caf\xe9\n", "line 3.*encoding="),
        ("usage.csv", "user,app" + ",x" * 1000, "limit of 1,000 columns"),
        ("usage.csv", "user,app\n" + "," * 5_000_000, "bytes in a line"),
        ("usage.csv.gz", gzip.compress(b"\n" * 40_000_000), "bytes when unpacked"),
        ("usage.csv.gz", "user,app\n", "not a gzip file"),
        ("usage.json", '[{"user": 1},\n{]', "line 2"),
        ("usage.parquet", "user,app\n", "not a Parquet file"),
        ("usage.xlsx", "user,app\n", "not an xlsx workbook"),
        ("usage.xls", "", "Save it as CSV or xlsx"),
        ("export.csv", "user,app\n", "export.csv names no table.*table=TABLE"),
        ("users_apps.csv", "user,app\n", "names no table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_fault_of_a_whole_file_says_what_to_do(load, name, content, message):
    with pytest.raises(InvalidInput, match=message):
        load(content, name)


def test_encoding_option_reads_legacy_text(load):
    assert load(b"user,app\na,caf\xe9\n", encoding="windows-1252").frame["app"][0] == "café"


def test_contacts_are_never_repeated(load):
    reading = load("user,contact\na,555\x010100\nb,5550100,x\n", "calls.csv")
    assert len(reading.describe(5)) == 2
    assert "555" not in "".join(reading.describe(5))
    with pytest.raises(InvalidInput) as headless:
        load("a,5550100\n", "calls.csv")
    assert "555" not in str(headless.value)


@pytest.mark.parametrize("number", ["+14155550100", "(415) 555-0100", "06.12.34.56.78", "555 0100"])
def test_phone_number_in_the_wrong_place_is_not_repeated(load, number):
    lines = load(f"user,contact,time,outcome\na,b,{number}x,{number}\n", "calls.csv").describe()
    with pytest.raises(InvalidInput) as headless:
        load(f"ann,{number}\n")
    assert len(lines) == 2
    assert number[-4:] not in "".join([*lines, str(headless.value)])


def test_folder_passes_over_what_is_no_table(tmp_path):
    for name in ("README.md", "README.txt", ".usage.csv", "~$usage.xlsx"):
        (tmp_path / name).write_text("x")
    with pytest.raises(InvalidInput, match="holds no tables"):
        read([tmp_path])
    (tmp_path / "usage.csv").write_text(PLAIN)
    assert [r.name for r in read([tmp_path, tmp_path / "usage.csv"])] == ["usage.csv"]
    with pytest.raises(InvalidInput, match=r"gone\.csv cannot be read"):
        read([tmp_path / "gone.csv"])


def test_stated_table_overrides_the_name(tmp_path):
    (tmp_path / "usage.csv").write_text("user,app\na,b\n")
    assert read([tmp_path], "Installs")[0].table.name == "installs"


def test_map_applies_only_where_it_fits(tmp_path):
    rename = {"Who": "user"}
    (tmp_path / "installs.csv").write_text("who,app\na,b\n")
    (tmp_path / "usage.csv").write_text("user,app\nc,d\n")
    assert [r.frame["user"][0] for r in read([tmp_path], options=ReadOptions(rename))] == ["a", "c"]


def test_map_for_one_table_leaves_anothers_required_column(tmp_path):
    (tmp_path / "apps.csv").write_text("app\nmaps\n")
    (tmp_path / "usage.csv").write_text("user,app\na,maps\n")
    apps, usage = read([tmp_path], options=ReadOptions({"app": "id"}))
    assert (apps.frame["id"][0], usage.frame["app"][0], usage.frame["id"][0]) == (
        "maps",
        "maps",
        None,
    )


def test_map_that_fits_nothing_is_an_error(load):
    with pytest.raises(InvalidInput, match="renaming when=count fits no file"):
        load(PLAIN, rename={"when": "count"})


def test_column_displaced_by_map_or_by_its_declared_name_is_kept(load):
    frame = load("user,user_id,app,pkg\na,1,Maps,org.maps\n", rename={"pkg": "app"}).frame
    assert frame.select("user", "app", "extra").row(0) == (
        "a",
        "org.maps",
        ["app=Maps", "user_id=1"],
    )


def test_workbook_sheets_name_their_tables(tmp_path):
    path = save_workbook(
        tmp_path / "export.xlsx",
        About=[["Made on Monday"]],
        Apps=[["id"], [7]],
        Usage=[[], [None, "Title"], [None, "user", "app"], [None, "a", 7], [], [None, "b"]],
    )
    apps, usage = read([path])
    assert apps.frame["id"].to_list() == usage.frame["app"].to_list() == ["7"]
    assert usage.describe(5) == ["export.xlsx, sheet Usage, row 6: app is missing."]


def test_sheet_of_data_is_not_passed_over(tmp_path):
    rows = [["user", "app"], ["a", "b"]]
    assert len(read([save_workbook(tmp_path / "usage.xlsx", Jan=rows, Feb=rows)])) == 2
    with pytest.raises(InvalidInput, match="sheet Feb names no table"):
        read([save_workbook(tmp_path / "export.xlsx", Usage=rows, Feb=rows)])


def test_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "usage.xlsx") as book:
        book.add_worksheet().write("ZZ90000", "x")
    with pytest.raises(InvalidInput, match="cells in a sheet"):
        read([tmp_path])


def read_text(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return read([folder / name])[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('ab ,;"\né', max_size=6), max_size=5), st.sampled_from(",;\t"))
def test_text_survives_csv_as_it_does_json(tmp_path_factory, names, separator):
    folder = tmp_path_factory.getbasetemp()
    frame = pl.DataFrame({"id": range(len(names)), "name": pl.Series(names, dtype=pl.String)})
    expected = read_text(folder, "apps.json", json.dumps(frame.to_dicts()))
    assert_same_data(read_text(folder, "apps.csv", frame.write_csv(separator=separator)), expected)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text('a1 ,,"\n\n\r\0\ufeff', max_size=25))
def test_bad_last_row_does_not_change_how_the_others_are_read(tmp_path_factory, body):
    def outcome(text):
        try:
            return read_text(tmp_path_factory.getbasetemp(), "usage.csv", text).frame.rows()
        except InvalidInput:
            return []

    text = f"user,app\nu,v\n{body}\n"
    if (rows := outcome(text)) and (again := outcome(text + "short\n")):
        assert rows == again
