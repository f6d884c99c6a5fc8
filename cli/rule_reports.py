"""Printing, saving and drawing a rule set."""

from pathlib import Path
from typing import Any

import polars as pl

from cli.output import say, show, show_json
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.drawing import draw
from recommender.rules.forms.form import members
from recommender.rules.forms.shapes import Shape
from workers.toolkit import files, reports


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
        show_json(report | reports.described(model, form))
        return
    if attributes:
        show(reports.attribute_rows(model), format)
    elif form != "list":
        show(pl.DataFrame({form: reports.written(model, form).split("\n")}), format)
    else:
        member = ["member"] * (len(members(model)) > 1)
        brief = [*member, "number", "rank", "confidence", "hits", "cases", "rule"]
        show(reports.model_rows(model), format, brief)
    if report:
        say("\n".join(_remarks(chain, report)))


def _remarks(chain: Chain, report: dict[str, Any]) -> list[str]:
    size = chain.stages[-1].size
    lines = [f"{report['method']}: {size:,} rule{'s' * (size > 1)} from {report['rows']:,} rows."]
    if report["folds"]:
        lines.append(
            f"Accuracy in {len(report['folds'])} folds: {report['accuracy']:.1%}. "
            f"The commonest class alone gives {report['baseline']:.1%}."
        )
    if report["folds"] and len(chain.stages) > 1:
        lines.append("The earlier rules are the same in every fold, and may have seen these rows.")
    if report["skipped"]:
        lines.append(f"Rows without a class, left out: {report['skipped']:,}.")
    if report["ignored"]:
        lines.append(f"Columns that tell nothing, left out: {', '.join(report['ignored'])}.")
    return [*lines, report["why"]] if report["why"] else lines
