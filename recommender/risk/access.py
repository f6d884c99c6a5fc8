"""From permissions to the kinds of access that they grant, each with its severity."""

import tomllib
from importlib.resources import files

import polars as pl

_CATALOGUE = tomllib.loads(files(__package__).joinpath("permissions.toml").read_text("utf-8"))
_KINDS = pl.DataFrame(
    [{"access": name, **kind} for name, kind in _CATALOGUE["access"].items()],
    schema_overrides={"severity": pl.Float64},
)
_COMBINATIONS = pl.DataFrame(_CATALOGUE["combination"])


def granted_access(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, access, can, severity): a row for each kind of access that an app asks for.

    Permissions that allow the same thing count once, and a dangerous combination adds to the
    severity of its more sensitive half.
    """
    grants = _KINDS.select("access", "permissions").explode("permissions")
    held = (
        apps.filter(pl.col("permissions").list.len() > 0)
        .select("app", "permissions")
        .explode("permissions")
        .with_columns(pl.col("permissions").str.strip_prefix("android.permission."))
        .join(grants, on="permissions", how="left")
        .select("app", pl.col("access").fill_null("unrecognised"))
        .unique()
    )
    combined = (
        held.join(_COMBINATIONS, on="access")
        .join(held, left_on=["app", "partner"], right_on=["app", "access"], how="semi")
        .group_by("app", "access")
        .agg(extra=pl.col("severity").sum())
    )
    return (
        held.join(_KINDS.drop("permissions"), on="access")
        .join(combined, on=["app", "access"], how="left")
        .select("app", "access", "can", pl.col("severity") + pl.col("extra").fill_null(0))
    )
