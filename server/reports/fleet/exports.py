"""The report as a file. Whatever its form, it says what permissions can and cannot show."""

from datetime import UTC, datetime
from importlib.resources import files

import polars as pl
from jinja2 import Environment, PackageLoader

from server.reports.fleet.views import NOTE, Report

_STYLE = files("server") / "console" / "static" / "console.css"


def with_note(rows: pl.DataFrame) -> pl.DataFrame:
    """In every row, so that it stays with whatever is copied out of a spreadsheet.

    With no rows it heads a last column, since a row that held it would be counted as a finding.
    """
    noted = rows.with_columns(note=pl.lit(NOTE))
    return noted if rows.height else noted.with_columns(pl.col("note").alias(NOTE))


def document(report: Report, only: str | None = None, search: str = "") -> str:
    """One HTML file with every row. It runs no script, and fetches nothing."""
    from server.console.pages import FILTERS  # here, since the console imports this module

    pages = Environment(
        loader=PackageLoader("server.console"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= FILTERS
    holders = report.table("findings", only, search).select(
        "app", "version", "user", "device", "change"
    )
    holders = holders.group_by("app", "version").agg(holders=pl.struct("user", "device", "change"))
    apps = report.table("apps", only).join(
        holders, on=("app", "version"), nulls_equal=True, maintain_order="left"
    )
    return pages.get_template("fleet_export.html").render(
        style=_STYLE.read_text("utf-8"),
        made=datetime.now(UTC),
        summary=report.summary,
        only=only,
        search=search,
        apps=apps.to_dicts(),
        unknown=report.table("apps", "unknown").to_dicts(),
        devices=report.table("devices", only, search).to_dicts(),
        changes=report.table("changes", only, search).to_dicts(),
    )
