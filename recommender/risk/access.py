"""From the permissions that apps ask for to the kinds of access that they have."""

import polars as pl

from recommender.risk.catalogue import (
    ACCESS,
    COMBINATIONS,
    OWN,
    SERIOUS,
    UNRECOGNISED,
    implied,
    lookup,
)

KINDS = pl.DataFrame(
    [(kind.id, kind.can, kind.severity) for kind in (*ACCESS.values(), *COMBINATIONS)],
    {"access": pl.String, "can": pl.String, "severity": pl.Float64},
    orient="row",
)
PAIRS = pl.DataFrame(
    [(kind.id, *pair) for kind, pair in COMBINATIONS.items()],
    ["combination", "access", "partner"],
    orient="row",
)
# A permission that is asked for only below Android 9 reaches few of the phones still in use.
_CURRENT_FROM, _OLD_PHONES = 28, 0.25


def granted_permissions(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, permission, access, reach, asked, reserved, inherited), less an app's own.

    It includes what Android adds, which is `inherited` if only an old target brings it.

    `apps` has (app, id, permissions, max_sdk, target_sdk). `max_sdk` lists `PERMISSION=LEVEL`.
    """
    parts = pl.col("max_sdk").str.extract_groups("(?<permissions>.*)=(?<level>.*)").struct.unnest()
    ceilings = apps.select("app", "max_sdk").explode("max_sdk").drop_nulls().select("app", parts)
    limited = pl.col("level").cast(pl.Int64).is_between(1, _CURRENT_FROM - 1)
    asked = (
        apps.select("app", "id", "target_sdk", "permissions")
        .explode("permissions")
        .drop_nulls("permissions")
        .join(ceilings, on=["app", "permissions"], how="left")
        .select(
            *("app", "id", "target_sdk"),
            permission=pl.col("permissions").str.strip_prefix("android.permission."),
            reach=pl.when(limited).then(_OLD_PHONES).otherwise(1.0),
        )
    )
    unasked = apps.select("app", "id", "target_sdk", permission=None, reach=1.0)
    asked = pl.concat([asked, unasked], how="vertical_relaxed")
    own = (pl.col("access") == UNRECOGNISED.id) & pl.col("permission").str.starts_with(
        pl.col("id") + "."
    )
    keys = ["permission", "target_sdk"]
    return (
        asked.join(_meanings(asked.select(keys).unique()), on=keys, nulls_equal=True)
        .filter(~own)
        .group_by("app", "access", permission="granted")
        .agg(pl.max("reach"), pl.any("asked"), pl.all("reserved", "inherited"))
    )


def _meanings(requests: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for name, target in requests.iter_rows():
        full = name and lookup(name).name
        for entry in map(lookup, filter(None, {full, *implied(full, target)})):
            if entry.access != OWN:
                facts = (entry.name, entry.access.id, entry.name == full, entry.reserved)
                rows.append((name, target, *facts, entry.name not in {full, *implied(full, None)}))
    more = pl.Schema(
        {"granted": str, "access": str} | dict.fromkeys(("asked", "reserved", "inherited"), bool)
    )
    return pl.DataFrame(rows, {**requests.schema, **more}, orient="row")


def held_access(granted: pl.DataFrame) -> pl.DataFrame:
    """A row for each app's every kind of access, with its severity.

    Serious access is `unattended` in an app that starts with the phone, which need not be opened.
    """
    held = granted.group_by("app", "access").agg(pl.max("reach"), pl.all("reserved", "inherited"))
    boots = (pl.col("access") == "boot").any().over("app")
    return held.join(KINDS.drop("can"), on="access").with_columns(
        unattended=boots & (pl.col("severity") >= SERIOUS)
    )


def with_combinations(held: pl.DataFrame) -> pl.DataFrame:
    """Adds a row for each dangerous pair, which is otherwise a copy of its first half's row."""
    partners = held.select("app", partner="access", partner_reach="reach")
    pairs = (
        held.drop("severity")
        .join(PAIRS, on="access")
        .join(partners, on=["app", "partner"])
        .with_columns(access="combination", reach=pl.min_horizontal("reach", "partner_reach"))
        .join(KINDS, on="access")
    )
    return pl.concat([held, pairs.select(held.columns)])
