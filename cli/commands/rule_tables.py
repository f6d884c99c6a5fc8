"""Rules from any table. These commands need no store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from cli.options import Format

if TYPE_CHECKING:
    from graph.files.columns import TextTable

app = Typer()

File = Annotated[Path, Argument(help="A table: CSV, TSV, xlsx, JSON Lines or Parquet.")]
Saved = Annotated[Path, Argument(metavar="RULES.json", help="As `learn --save` wrote them.")]
Target = Annotated[str, Option(help="The column to predict.")]
Ignore = Annotated[list[str] | None, Option(help="A column to leave out. Repeatable.")]
Category = Annotated[
    list[str] | None, Option(help="A column whose numbers are categories. Repeatable.")
]
Use = Annotated[
    list[str] | None, Option(help="A column to use, though it looks like an id. Repeatable.")
]
Skip = Annotated[bool, Option("--skip-unlabelled", help="Leave out the rows that have no class.")]
Form = Annotated[Literal["list", "tree", "network"], Option(help="The form of the rules.")]
Draw = Annotated[Path | None, Option(metavar="FILE.svg", help="Draw the network.")]
Attributes = Annotated[
    bool, Option("--attributes", help="Print the ranking of attributes, in place of the rules.")
]
Decimal = Annotated[Literal["point", "comma"] | None, Option(help="For numbers such as 1.234.")]
Encoding = Annotated[str, Option(help="Of a text file.")]
Sheet = Annotated[str | None, Option(help="Of a workbook.")]


@app.command()
def learn(
    file: File,
    target: Target,
    method: Annotated[
        str,
        Option(
            help="auto, id3, c45, part, prism, ripper, association, bagging, random-trees or "
            "collaborative."
        ),
    ] = "auto",
    folds: Annotated[int, Option(min=0, help="For the accuracy; 0 skips it.")] = 10,
    pruning: Annotated[
        Literal["none", "pre", "post", "both"] | None,
        Option(help="While rules grow, afterwards, or both."),
    ] = None,
    penalty: Annotated[float | None, Option(help="Higher gives fewer and shorter rules.")] = None,
    logic: Annotated[
        Literal["deterministic", "probabilistic", "fuzzy"] | None,
        Option(help="By default, probabilistic."),
    ] = None,
    support: Annotated[float | None, Option(help="Of association rules: 5% is 0.05.")] = None,
    confidence: Annotated[float | None, Option(help="Of association rules.")] = None,
    max_conditions: Annotated[
        int | None, Option("--max-conditions", "--longest", help="In a rule.")
    ] = None,
    n_estimators: Annotated[int | None, Option(help="The size of an ensemble.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For folds and samples.")] = 0,
    ignore: Ignore = None,
    use: Use = None,
    category: Category = None,
    skip_unlabelled: Skip = False,
    after: Annotated[
        Path | None, Option(metavar="RULES.json", help="Rules whose prediction is one more column.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="RULES.json", help="For `rules apply`.")] = None,
    draw: Draw = None,
    form: Form = "list",
    attributes: Attributes = False,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    format: Format = "table",
) -> None:
    """Learn rules that predict one column of a table from the others."""
    from cli.output import progress_bar
    from cli.rule_reports import present
    from recommender.rules.forms.chain import Chain
    from workers.toolkit import files, learning
    from workers.toolkit.frames import Columns, examples

    files.check_outputs(save, draw)
    earlier = files.load(after) if after else Chain()
    columns = Columns(target, ignore or (), category or (), skip_unlabelled, use or ())
    found = examples(_read(file, [target], decimal, encoding, sheet), columns, earlier)
    settings = learning.Settings(
        method,
        folds,
        pruning,
        logic,
        support,
        confidence,
        max_conditions,
        n_estimators,
        seed,
        penalty,
    )
    with progress_bar("Learning"):
        chain, report = learning.learn(found, earlier, settings)
    present(chain, report, form, attributes, format, save, draw)


@app.command()
def describe(
    saved: Saved,
    draw: Draw = None,
    form: Form = "list",
    attributes: Attributes = False,
    format: Format = "table",
) -> None:
    """Print saved rules, with every stage of a chain, or draw the last."""
    from cli.rule_reports import present
    from workers.toolkit import files

    files.check_outputs(None, draw)
    present(files.load(saved), {}, form, attributes, format, None, draw)


@app.command()
def apply(
    saved: Saved,
    file: File,
    keep: Annotated[list[str] | None, Option(help="A column to print too. Repeatable.")] = None,
    form: Form = "network",
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    format: Format = "table",
) -> None:
    """Predict for each row of a table with saved rules."""
    from cli.output import say, show
    from workers.toolkit import applying, files

    chain = files.load(saved)
    table = _read(file, list(chain.needs), decimal, encoding, sheet)
    rows, unseen = applying.apply(chain, table, form, keep or (), brief=format == "table")
    show(rows, format)
    if unseen:
        counts = ", ".join(f"{count:,} in {name}" for name, count in unseen.items())
        say(f"Values that the rules have never seen: {counts}.")


@app.command()
def mine(
    file: File,
    target: Target,
    support: Annotated[float, Option(help="The least share of all rows: 5% is 0.05.")] = 0.05,
    confidence: Annotated[float, Option(help="The least share of covered rows.")] = 0.8,
    longest: Annotated[int, Option(help="The most conditions in a rule.")] = 3,
    support_of: Annotated[
        Literal["hits", "cases"],
        Option(help="Count the rows that a rule gets right, or all that it covers."),
    ] = "hits",
    ignore: Ignore = None,
    use: Use = None,
    category: Category = None,
    skip_unlabelled: Skip = False,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    format: Format = "table",
) -> None:
    """List every frequent, confident rule that no shorter one makes redundant."""
    from cli.output import say, show
    from cli.rule_reports import left_out
    from recommender.rules.forms.chain import Chain
    from workers.toolkit import mining
    from workers.toolkit.frames import Columns, examples

    columns = Columns(target, ignore or (), category or (), skip_unlabelled, use or ())
    found = examples(_read(file, [target], decimal, encoding, sheet), columns, Chain())
    mined, why, ignored = mining.mine(
        found, support=support, confidence=confidence, longest=longest, support_of=support_of
    )
    show(mined, format, brief=("confidence", "support", "hits", "cases", "rule"))
    if ignored:
        say(left_out(ignored))
    if why:
        say(why)


def _read(
    file: Path, wanted: list[str], decimal: Decimal, encoding: str, sheet: Sheet
) -> TextTable:
    from graph.files import ReadOptions
    from graph.files.any_table import read_any

    return read_any(file, wanted, ReadOptions(decimal=decimal, encoding=encoding, sheet=sheet))
