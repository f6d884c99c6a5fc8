"""Printing, saving and drawing a rule set."""

from pathlib import Path
from typing import Any

import polars as pl

from cli.output import say, show, show_json
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.drawing import draw
from recommender.rules.forms.form import Model, members
from recommender.rules.forms.shapes import Shape
from workers.toolkit import files, reports

_RECALLED = 10  # classes


def present(
    chain: Chain,
    report: dict[str, Any],
    form: Shape,
    attributes: bool,
    format: str,
    saved: Path | None,
    drawing: Path | None,
) -> None:
    """The files come first, so that rules are not lost for being too large to print as a tree."""
    model = chain.stages[-1]
    contents = {saved: files.packed(chain)} if saved else {}
    files.write_whole(contents | ({drawing: draw(model).encode()} if drawing else {}))
    if format == "json":
        show_json(report | reports.described(chain, form))
        return
    stages = [model] if report else chain.stages  # learning prints only what it has learned
    tables = [_rows(stage, form, attributes, format == "table") for stage in stages]
    if len(stages) > 1:
        tables = [
            rows.select(pl.lit(stage.target).alias("stage"), pl.all())
            for stage, rows in zip(stages, tables, strict=True)
        ]
    hidden = {"prediction", "support"} | (
        {"member"} if all(len(members(s)) == 1 for s in stages) else set()
    )
    brief = sorted((c for c in tables[0].columns if c not in hidden), key=lambda c: c == "rule")
    show(pl.concat(tables), format, brief)
    if report:
        say("\n".join(_remarks(chain, report)))


def _rows(model: Model, form: Shape, attributes: bool, brief: bool) -> pl.DataFrame:
    if attributes:
        return reports.attribute_rows(model)
    if form != "list":
        return pl.DataFrame({form: reports.written(model, form).split("\n")})
    return reports.model_rows(model, brief)


def left_out(ignored: list[str]) -> str:
    return f"Ids and empty columns, left out: {', '.join(ignored)}. To keep one, pass --use."


def _remarks(chain: Chain, report: dict[str, Any]) -> list[str]:
    size = chain.stages[-1].size
    lines = [f"{report['method']}: {size:,} rule{'s' * (size > 1)} from {report['rows']:,} rows."]
    if report["folds"]:
        lines.append(
            f"Accuracy in {len(report['folds'])} folds: {report['accuracy']:.1%}. "
            f"The commonest class alone gives {report['baseline']:.1%}."
        )
        recall = sorted(report["recall"].items(), key=lambda pair: pair[1])
        worst = ", ".join(f"{name} {share:.1%}" for name, share in recall[:_RECALLED])
        lines.append(f"Recall, lowest first: {worst}{', …' if recall[_RECALLED:] else '.'}")
    if report["copies"]:
        lines.append(
            f"Rows that copy another: {report['copies']:,}. That is more than chance explains, so "
            "each was learned from once and kept in its original's fold."
        )
    if report["repeats"]:
        lines.append(
            f"Rows that equal another: {report['repeats']:,}. Chance explains that, so each counts."
        )
    if report["folds"] and len(chain.stages) > 1:
        lines.append("The earlier rules are the same in every fold, and may have seen these rows.")
    if report["skipped"]:
        lines.append(f"Rows without a class, left out: {report['skipped']:,}.")
    if report["ignored"]:
        lines.append(left_out(report["ignored"]))
    return [*lines, report["why"]] if report["why"] else lines
