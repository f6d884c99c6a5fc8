"""The fleet report on a terminal, or as a file on standard output."""

import sys
from pathlib import Path
from typing import Any

import polars as pl

from cli.output import say, show
from graph.installation import Installation
from server.live.follower import Follower
from server.reports.fleet.exports import document, with_note
from server.reports.fleet.keeping import current_fleet
from server.reports.fleet.phones import read_list
from server.reports.fleet.survey import survey_list
from server.reports.fleet.views import NOTE, Report, View

_SHOWN_CHANGES = 20
_RISK = ("app", "version", "level", "score")
_BRIEF = {
    "findings": ("user", "device", *_RISK, "change", "update_to", "safer", "reason"),
    "apps": (*_RISK, "people", "devices", "update_to", "safer", "reason"),
    "changes": ("user", "device", "change", "app", "before", "version", "level", "difference"),
}


def make_report(
    site: Installation, file: Path | None, user: str | None, device: str | None
) -> Report:
    if file is None:
        fleet = current_fleet(site.store, user, device)
    else:
        piped = str(file) == "-"
        with sys.stdin.buffer if piped else file.open("rb") as source:
            apps = read_list("Standard input" if piped else file.name, source)
        fleet = survey_list(site.store, apps, user, device)
    live = Follower(site)
    live.load()
    if not fleet.held.height:
        say("No installs are stored. Import some, or name a file of `adb shell pm list packages`.")
    elif live.stage.snapshot is None:
        say("Nothing has been learned yet, so no safer apps are named: run `vouch train`.")
    return Report(live, fleet)


def show_report(report: Report, format: str, view: View | None, only: str | None) -> None:
    if format == "html":
        sys.stdout.buffer.write(document(report, only).encode())
    elif format == "table":
        _show_table(report.table(view or "findings", only), view or "findings")
        if view is None and (changes := report.table("changes", only)).height:
            print("Since the last inventory:")
            _show_table(changes.head(_SHOWN_CHANGES), "changes")
            if changes.height > _SHOWN_CHANGES:
                print(f"--view changes lists all {changes.height:,}.")
        print(_totals(report.summary))
    else:
        show(with_note(report.table(view or "findings", only)), format)
        say(_totals(report.summary))


def _show_table(rows: pl.DataFrame, view: View) -> None:
    """Without the columns that are blank throughout."""
    if rows.height:
        cells = rows.select(_BRIEF.get(view, rows.columns))
        filled = [each.name for each in cells if each.cast(pl.String).str.len_bytes().sum()]
        show(rows, "table", filled)
        print()


def _totals(summary: dict[str, Any]) -> str:
    installs, changes = (
        ", ".join(f"{count:,} {name}" for name, count in summary[part].items() if count)
        for part in ("installs", "changes")
    )
    lines = (
        "Devices with a malicious or high-risk app: "
        f"{summary['flagged_devices']:,} of {summary['devices']:,}.",
        installs and f"Installed apps: {installs}.",
        changes and f"Changes: {changes}.",
        "Unknown apps have no permission data, and may not be safe: --only unknown lists them."
        * bool(summary["installs"]["unknown"]),
        NOTE,
    )
    return "\n".join(filter(None, lines))
