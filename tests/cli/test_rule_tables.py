"""`vouch rules learn`, `apply`, `describe` and `mine`, in this process to spare their start-up."""

import csv
import io
import json
from itertools import product

import pytest
from typer.testing import CliRunner

from cli.main import app
from graph.errors import InvalidInput


def day(sky, heat, busy):
    fine = sky == "sun" and heat > 20
    go = "=out" if fine and busy == "no" else "in"
    return f"{sky},{heat},{busy},{'yes' if fine else 'no'},{go}\n"


DAYS = product(("sun", "rain"), (*range(5, 15), *range(26, 36)), ("yes", "no", "no"))
TABLE = "sky,heat,busy,fine,go\n" + "".join(day(*each) for each in DAYS)


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOUCH_HOME", str(tmp_path / "home"))
    (tmp_path / "days.csv").write_text(TABLE)
    yield lambda line: CliRunner().invoke(app, ["rules", *line.split()], catch_exceptions=False)
    assert not (tmp_path / "home").exists()


def test_rules_are_learned_saved_chained_drawn_and_applied(rules, tmp_path):
    first = rules(
        "learn days.csv --target FINE --ignore go --method c45 --folds 3 --save fine.json "
        "--draw fine.svg --format json"
    )
    report = json.loads(first.stdout)
    assert (report["accuracy"], len(report["folds"]), report["target"]) == (1, 3, "fine")
    assert report["rules"][-1]["rule"].startswith("IF always THEN fine is")
    assert {each["attribute"] for each in report["attributes"]} == {"sky", "heat"}
    assert "sky is" in (tmp_path / "fine.svg").read_text()

    second = rules(
        "learn days.csv --target go --method prism --after fine.json --ignore sky --ignore heat "
        "--save go.json --folds 2"
    )
    assert "fine is" in second.stdout
    assert "Accuracy in 2 folds: 100.0%" in second.stderr
    assert "(default)" in rules("describe go.json --form tree").stdout

    (tmp_path / "new.csv").write_text("id;Heat;sky;busy\na;30,5;sun;no\nb;30;sun;yes\nc;9;fog;?\n")
    printed = {
        rules(f"apply go.json new.csv --keep id --form {form} --format csv").stdout
        for form in ("list", "tree", "network")
    }
    assert len(printed) == 1
    rows = list(csv.DictReader(io.StringIO(printed.pop())))
    assert [(row["input.id"], row["predicted.fine"], row["prediction"]) for row in rows] == [
        ("a", "yes", "'=out"),
        ("b", "yes", "in"),
        ("c", "no", "in"),
    ]
    assert all(float(row["confidence"]) > 0.8 and "THEN go is" in row["rule"] for row in rows)

    (tmp_path / "new.csv").write_text("heat,sky,busy\nhot,sun,no\n")
    with pytest.raises(InvalidInput, match='row 2: heat "hot" is not a number'):
        rules("apply go.json new.csv")
    with pytest.raises(InvalidInput, match="would give its answers away"):
        rules("learn days.csv --target Sky --after fine.json")


def test_mining_lists_rules_or_says_why_there_are_none(rules):
    line = "mine days.csv --target fine --confidence 1 --longest 1 --format json --support"
    assert json.loads(rules(f"{line} 0.5").stdout) == [
        {
            "rule": "IF sky is rain THEN fine is no",
            "prediction": "no",
            "confidence": 1,
            "support": 0.5,
            "hits": 60,
            "cases": 60,
        }
    ]
    empty = rules(f"{line} 0.9")
    assert json.loads(empty.stdout) == []
    assert "lower the support to 0.75" in empty.stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("mine days.csv --target go --support 5", r"5% is 0\.05"),
        ("learn days.csv --target go --method magic", "Choose one of .*prism"),
        ("learn days.csv --target go --method prism --support 0.1", "prism has no support"),
        ("learn days.csv --target go --folds 1 --save new.json", "folds is 1.*Change folds"),
        ("learn days.csv --target go --save days.csv", "holds no saved rules"),
        ("learn days.csv --target go --draw days.csv", r"must end in \.svg"),
        ("learn days.csv --target go --save nowhere/new.json", "folder that exists"),
        ("apply days.csv days.csv", "is not JSON"),
    ],
)
def test_a_refusal_gives_advice_and_writes_nothing(rules, tmp_path, line, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        rules(line)
    assert [path.read_text() for path in tmp_path.iterdir()] == [TABLE]


def test_a_table_with_nothing_to_learn_says_why(vouch, tmp_path):
    (tmp_path / "noise.csv").write_text("colour,class\n" + "red,a\nred,b\nblue,a\nblue,b\n" * 5)
    learn = ("rules", "learn", tmp_path / "noise.csv", "--target", "class", "--folds", 0)
    report = json.loads(vouch(*learn, "--format", "json").stdout)
    assert len(report["rules"]) == 1
    assert report["why"] and report["why"] in vouch(*learn).stderr


def test_the_report_has_each_classs_recall_and_says_what_was_left_out(rules, tmp_path):
    rows = (f"{n},{'ab'[n < 10]},{'yes' if n < 15 else 'no'}\n" for n in range(40))
    (tmp_path / "t.csv").write_text("id,k,y\n" + "".join(rows))
    said = rules("learn t.csv --target y --folds 5 --penalty 0.3").stderr
    assert "Recall, lowest first: yes 66.7%, no 100.0%." in said
    assert "left out: id." in said
    assert "Rows that equal another: 37." in said
    mined = rules("mine t.csv --target y")
    assert "left out: id." in mined.stderr
    assert "id <=" not in mined.stdout
    assert "id <= 7" in rules("mine t.csv --target y --use ID").stdout


def test_a_chain_is_described_whole_and_applying_counts_new_values(rules, tmp_path):
    rules("learn days.csv --target fine --ignore go --method c45 --folds 0 --save fine.json")
    rules("learn days.csv --target go --method c45 --folds 0 --after fine.json --save go.json")
    printed = rules("describe go.json").stdout
    assert printed.index("THEN fine is") < printed.index("THEN go is")
    assert (
        json.loads(rules("describe go.json --format json").stdout)["earlier"][0]["target"] == "fine"
    )

    (tmp_path / "new.csv").write_text("sky,heat\nSUN,30\nfog,30\nRain,30\nfog,5\n,5\n")
    applied = rules("apply fine.json new.csv --format json")
    assert [row["prediction"] for row in json.loads(applied.stdout)][:3:2] == ["yes", "no"]
    assert "never seen: 2 in sky." in applied.stderr


def test_a_hint_never_offers_a_column_that_is_another_attribute(rules, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE.replace("sky,heat", "top_sky,top_sea", 1))
    rules("learn t.csv --target fine --ignore go --method c45 --folds 0 --save fine.json")
    (tmp_path / "new.csv").write_text("Top Sky,other\nsun,1\n")
    with pytest.raises(InvalidInput, match=r'no column "top_sea"\. Its columns are'):
        rules("apply fine.json new.csv")


def test_a_long_list_of_categories_is_cut_short_only_for_reading(rules, tmp_path):
    (tmp_path / "t.csv").write_text("k,y\n" + "".join(f"t{n:02},{n < 12}\n" for n in range(30)) * 6)
    line = "learn t.csv --target y --method part --folds 0"
    assert 'more")' in rules(line).stdout
    assert "more" not in rules(f"{line} --format csv").stdout
