import polars as pl
import pytest

from graph.errors import InvalidInput
from graph.files import ReadOptions
from graph.files.any_table import read_any
from recommender.rules.forms.chain import Chain
from workers.toolkit.frames import Columns, examples

CLEAN = "pet,size,row,Kept\nnone,1.25,TRUE,1\nNone,?,false,0\nNA,1.125,,1.0\ncat,none,true,0\n"
FRAME = pl.DataFrame(
    {
        "pet": ["none", "None", None, "cat"],
        "size": [1.25, None, 1.125, None],
        "row": ["true", "false", None, "true"],
        "Kept": ["1", "0", "1", "0"],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", target="kept", **columns):
        path = tmp_path / name
        content(path) if callable(content) else path.write_text(content)
        found = examples(
            read_any(path, [target], ReadOptions()), Columns(target, **columns), Chain()
        )
        return found.attributes.hstack([found.target])

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CLEAN),
        ("t.csv", "Kept\n\n" + CLEAN.replace(",", ";").replace(".", ",") + ";;;\n"),
        (
            "t.tsv",
            "".join(f"{n or ''}\t{x}\n" for n, x in enumerate(CLEAN.split())).replace(",", "\t"),
        ),
        ("t.xlsx", FRAME.write_excel),
        ("t.jsonl", FRAME.write_ndjson),
        ("t.parquet", FRAME.write_parquet),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, name, content):
    assert read(content, name).equals(FRAME)


def test_a_workbooks_own_numbers_are_never_ambiguous(read):
    frame = FRAME.with_columns(size=pl.Series([1.234, 2.345, 3.456, 4.567]))
    assert read(frame.write_excel, "t.xlsx").equals(frame)


def test_columns_can_be_left_out_or_taken_as_categories_and_unlabelled_rows_skipped(read):
    frame = read(CLEAN + "dog,3,,?\n", ignore=["PET"], categories=["size"], skip_unlabelled=True)
    assert frame.columns == ["size", "row", "Kept"]
    assert frame["size"].to_list() == ["1.25", None, "1.125", "none"]


def test_a_class_named_total_is_no_row_of_totals(read):
    assert len(read("x,kept\n1,total\n2,partial\n3,partial\n4,total\n")) == 4


def lines(row):
    return "x,kept\n" + "".join(f"{row(n)}\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (CLEAN.replace("Kept", "keep"), 'no column "kept". Is it "keep"'),
        (CLEAN.replace("size", "pet"), 'two columns for "pet"'),
        (CLEAN + "dog,3,,?\n", "row 6: Kept is missing"),
        (CLEAN.replace("size", "^s$"), "Rename it"),
        (CLEAN + "dog,3\n", "row 6: should have 4 cells"),
        (lines(lambda n: f"{n},{n % 2}") + "435,Summe\n", "row 32: is a row of totals"),
        (lines(lambda n: f"{n},{n % 2}") + "435,\n", "row 32: is a row of totals"),
        ("x,kept\n1,a\n2,b\n", "too few rows"),
        ("kept\na\nb\na\nb\n", "no column to learn"),
        (lines(lambda n: f"{n},a"), "only one class"),
        (lines(lambda n: f"{n},{n}.5"), "is a number with 30 values"),
        (lines(lambda n: f"{n},id{n}"), "as an id would"),
        (lines(lambda n: f"{n or 'l0'},{n % 2}"), 'row 2: x "l0" is not a number'),
        (lines(lambda n: f"{n}%,{n % 2}"), 'row 2: x "0%" is not a number'),
        (lines(lambda n: f'"1,{n:03}",{n % 2}'), "could be 1 or 1000. Pass decimal=point"),
    ],
)
def test_a_table_that_cannot_be_learned_from_is_refused_with_the_cause(read, content, complaint):
    with pytest.raises(InvalidInput, match=f"^t.csv.*{complaint}"):
        read(content)
