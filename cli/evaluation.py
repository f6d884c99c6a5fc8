"""An evaluation's report, as tables for a terminal or as one long table for a program."""

from typing import Any

import polars as pl

from cli.output import show, show_json

type Row = dict[str, Any]

_TITLES = {
    "comparison": "Vouch and the baselines, ± their 95% confidence intervals",
    "leads": "Vouch's lead in NDCG over the best baseline",
    "gains": "What each kind of evidence adds to NDCG (for context: on one app, told its context)",
    "growth": "NDCG as the data grows",
}
_LONG = pl.Schema(
    dict.fromkeys(("part", "group", "method", "evidence"), pl.String())
    | {"people": pl.Int64(), "share": pl.Float64(), "pairs": pl.Int64(), "measure": pl.String()}
    | dict.fromkeys(("value", "low", "high"), pl.Float64())
)


def show_report(report: Row, format: str) -> None:
    if format == "json":
        show_json(report)
    elif format == "csv":
        rows = [
            {"part": part, **row, "measure": name, **figure}
            for part in _TITLES
            for row in report[part]
            for name, figure in row.items()
            if isinstance(figure, dict)
        ]
        show(pl.DataFrame([{name: row.get(name) for name in _LONG} for row in rows], _LONG), format)
    else:
        for part in (part for part in _TITLES if report[part]):
            print(_TITLES[part], end="\n\n")
            rows = [{name: _cell(value) for name, value in row.items()} for row in report[part]]
            show(pl.DataFrame(rows).sort("group", descending=True, maintain_order=True), format)
            print()


def _cell(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    margin = max(value["high"] - value["value"], value["value"] - value["low"])
    return f"{value['value']:.3f} ± {margin:.3f}"
