"""The report's four tables and its totals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl

from graph.inventories import DEVICE
from server.live.follower import Follower
from server.reports.fleet.survey import VERSION, Fleet
from server.reports.safer import alternatives
from server.reports.search import containing

NOTE = "Permissions show what an app could do, not what it does."
# An app's level, unless it is `high` and an administrator has allowed it. The gravest is first.
STANDINGS = ("malicious", "high", "unknown", "allowed", "medium", "low")
FLAGGED = STANDINGS[:2]

View = Literal["findings", "apps", "devices", "changes"]

_STANDING = (
    pl.when(level="high", verdict="benign").then(pl.lit("allowed")).otherwise("level")
).cast(pl.Enum(STANDINGS))
_GRAVEST = ("standing", -pl.col("score").fill_null(0))
_RISK = ("level", "score", "reason", "verdict", "exact")
_ADVICE = ("update_to", "safer", "safer_name", "safer_level", "safer_score")
_SEARCHED = ("user", "device", "app", "name")


@dataclass(frozen=True)
class Report:
    live: Follower
    fleet: Fleet

    def table(self, view: View, only: str | None = None, search: str = "") -> pl.DataFrame:
        """`only` is a standing, or `all`. Without it, findings and apps are the flagged ones."""
        usual = FLAGGED if view in ("findings", "apps") else STANDINGS
        standings = STANDINGS if only == "all" else (only,) if only else usual
        rows: pl.DataFrame = getattr(self, f"_{view}")(standings)
        return containing(rows, tuple(name for name in _SEARCHED if name in rows), search)

    @cached_property
    def summary(self) -> dict[str, Any]:
        devices = self._tallies
        flagged = devices.filter(pl.sum_horizontal(FLAGGED) > 0)
        changes = dict(self.fleet.changes["change"].value_counts().rows())
        return {
            "people": devices["user"].n_unique(),
            "devices": devices.height,
            "flagged_people": flagged["user"].n_unique(),
            "flagged_devices": flagged.height,
            "installs": {name: devices[name].sum() for name in STANDINGS},
            "changes": dict.fromkeys(("added", "removed", "updated"), 0) | changes,
            "note": NOTE,
        }

    def _findings(self, standings: tuple[str, ...]) -> pl.DataFrame:
        """A row for each app on each device."""
        changes = self.fleet.changes.select(*DEVICE, "app", "change")
        return (
            self._held(standings)
            .join(changes, on=(*DEVICE, "app"), how="left")
            .sort(*_GRAVEST, "app", *DEVICE)
            .select(*DEVICE, "app", "name", "version", *_RISK, "change", *_ADVICE)
        )

    def _apps(self, standings: tuple[str, ...]) -> pl.DataFrame:
        """A row for each version that somebody has, the most widespread of a standing first."""
        counts = self.fleet.held.group_by(VERSION).agg(
            people=pl.n_unique("user"), devices=pl.len().cast(pl.Int64)
        )
        return (
            counts.join(self._advised(standings), on=VERSION, nulls_equal=True)
            .sort("standing", -pl.col("devices"), *VERSION)
            .select("app", "name", "version", *_RISK, "people", "devices", *_ADVICE)
        )

    def _devices(self, standings: tuple[str, ...]) -> pl.DataFrame:
        changes = self.fleet.changes.group_by(DEVICE).agg(changes=pl.len())
        return (
            self._tallies.filter(pl.sum_horizontal(standings) > 0)
            .join(changes, on=DEVICE, how="left")
            .with_columns(pl.col("changes").fill_null(0))
            .join(self.fleet.inventoried, on=DEVICE, how="left")
            .sort(*(-pl.col(name) for name in FLAGGED), *DEVICE)
        )

    def _changes(self, standings: tuple[str, ...]) -> pl.DataFrame:
        """The risk is that of the version that came, or of the one that was removed."""
        judged = pl.when(change="removed").then("before").otherwise("version")
        versions = self._versions.filter(pl.col("standing").is_in(standings))
        return (
            self.fleet.changes.with_columns(judged=judged)
            .join(versions.rename({"version": "judged"}), on=("app", "judged"), nulls_equal=True)
            .sort("standing", pl.col("difference").is_null(), *DEVICE, "app")
            .select(
                *(*DEVICE, "app", "name", "change", "before", "version", "difference"),
                *(*_RISK, "since", "taken"),
            )
        )

    @cached_property
    def _versions(self) -> pl.DataFrame:
        names = self.live.stage.catalogue.apps.select("name", app="id")
        return self.fleet.versions.join(names, on="app", how="left").with_columns(
            name=pl.coalesce("name", "app"), standing=_STANDING
        )

    @cached_property
    def _tallies(self) -> pl.DataFrame:
        standings = self._versions.select(*VERSION, "standing")
        held = self.fleet.held.join(standings, on=VERSION, nulls_equal=True)
        counts = {name: (pl.col("standing") == name).sum().cast(pl.Int64) for name in STANDINGS}
        return held.group_by(DEVICE).agg(apps=pl.len(), **counts)

    def _held(self, standings: tuple[str, ...]) -> pl.DataFrame:
        return self.fleet.held.join(self._advised(standings), on=VERSION, nulls_equal=True)

    def _advised(self, standings: tuple[str, ...]) -> pl.DataFrame:
        """A flagged version gets the catalogue's own, if that is clear, and the best other app."""
        versions = self._versions.filter(pl.col("standing").is_in(standings))
        flagged = versions.filter(pl.col("standing").is_in(FLAGGED))
        offered = self.live.stage.catalogue.apps.filter(pl.col("withheld").is_null())
        newer = offered.drop_nulls("score").select(app="id", update_to="version")
        newer = flagged.select(VERSION).join(newer, on="app")
        others = alternatives(self.live, flagged).unique(("app", "installed"), keep="first")
        others = others.select(
            "app",
            version="installed",
            safer="id",
            safer_name=pl.coalesce("name", "id"),
            safer_level="level",
            safer_score="score",
        )
        for advice in (newer, others):
            versions = versions.join(advice, on=VERSION, how="left", nulls_equal=True)
        return versions
