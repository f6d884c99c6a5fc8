"""Each app's risk: its score and level, what adds up to it, and its suspicion."""

import polars as pl

from recommender.risk import purposes
from recommender.risk.access import KINDS, granted_permissions, held_access, with_combinations
from recommender.risk.catalogue import ACCESS, GRAVE
from recommender.risk.descriptions import compare_with_described, keywords
from recommender.risk.levels import HIGH_FROM
from recommender.risk.peers import WITHOUT_CATEGORY, compare_with_category
from recommender.risk.points import level, level_floor, score, total, with_points
from recommender.risk.reasons import NO_DATA, NO_PERMISSIONS, reason
from recommender.risk.verdicts import examples, learned_points

# From here up, apps described alike show that the category does not explain an access.
_IN_DOUBT = 0.4
_INPUTS = pl.Schema(
    {
        **dict.fromkeys(("id", "name", "snippets", "description", "verdict"), pl.String()),
        **dict.fromkeys(("categories", "permissions", "max_sdk"), pl.List(pl.String)),
        "target_sdk": pl.Int64(),
        "other_version": pl.Boolean(),
    }
)


def assess(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, score, level, reason, contributions, access, suspicion), ordered by id.

    `apps` has id, categories and permissions, and may have name, snippets, description, verdict,
    target_sdk and max_sdk (a list of `PERMISSION=LEVEL`). Null permissions mean no data: such an
    app is `unknown`, and is nobody's peer.

    A row marked `other_version` repeats the id, text and categories of an app with permissions. It
    is scored as if it took that app's place, moves no other score, and follows it in the result.

    `contributions` is a JSON list of {access, points, reason}, the largest first, whose points add
    up to the score. `access` lists the ids of the app's kinds of access.
    """
    apps = apps.select(
        (pl.col(name) if name in apps else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _INPUTS.items()
    )
    apps = apps.with_columns(counted=pl.col("other_version").ne_missing(True))
    apps = apps.sort("id", ~pl.col("counted"), maintain_order=True).with_row_index("row")
    known = apps.filter(pl.col("permissions").is_not_null()).with_row_index("app")
    granted, members = granted_permissions(known), purposes.memberships(known)
    held, asked = _compare(known, granted, members), granted.filter("asked").drop("asked")
    if (judged := examples(known, asked)).height:
        from recommender.risk.suspicion import suspicion  # takes a second to load

        chances = suspicion(judged, asked, members, _by_app(known, held, total(pl.col("points"))))
        held = _heed_verdicts(known, judged, asked, held)
    else:
        chances = pl.repeat(None, known.height, dtype=pl.Float64, eager=True)
    findings = known.select("app", "row", suspicion=chances).join(_explain(held), "app", "left")
    findings = findings.select(
        *("row", "suspicion", pl.col("score").fill_null(0.0), pl.col("access").fill_null([])),
        pl.col("reason").fill_null(NO_PERMISSIONS),
        pl.col("contributions").fill_null("[]"),
    )
    return (
        apps.select("row", "id")
        .join(findings, "row", "left", maintain_order="left")
        .select(
            pl.col("id").alias("app"),
            "score",
            level(pl.col("score")).alias("level"),
            pl.col("reason").fill_null(NO_DATA),
            *("contributions", "access", "suspicion"),
        )
    )


def _by_app(apps: pl.DataFrame, held: pl.DataFrame, value: pl.Expr) -> pl.Series:
    values = held.select("app", value=value).unique("app")
    return apps.select("app").join(values, "app", "left").sort("app")["value"].fill_null(0.0)


def _compare(apps: pl.DataFrame, granted: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """A row for each app's every access and combination, with its `points`.

    `undescribed` is its points had it no description, and `plain` its points had it no peers.
    An app that would be `high` unless peers excused it has no vote on what is usual.
    """
    needed = purposes.needed(members)
    held = held_access(granted).join(needed.with_columns(named=True), ["app", "access"], "left")
    held = held.with_columns(
        beyond=pl.col("named").is_null().cast(pl.Float64), grave=pl.col("severity") >= GRAVE
    )
    unexcused = with_points(with_combinations(held).sort("app"), points=pl.col("beyond"))
    alone = _by_app(apps, unexcused, _scored(pl.col("points"), pl.col("beyond")))
    # Every version of an app leaves the current one, `own`, out of its peers.
    voters = apps.select("app", "counted", own=pl.min("app").over("id")).with_columns(
        vote=pl.lit(alone < HIGH_FROM).cast(pl.Int64).gather("own")
    )
    held = compare_with_category(voters, members, held)
    held = compare_with_described(keywords(apps.filter("counted"), members), voters, needed, held)
    return with_points(
        with_combinations(held).sort("app"),
        plain=pl.col("beyond") * pl.when("grave").then(1).otherwise(WITHOUT_CATEGORY),
        points=pl.col("described"),
        undescribed=pl.col("unusual"),
    )


def _heed_verdicts(
    apps: pl.DataFrame, judged: pl.DataFrame, asked: pl.DataFrame, held: pl.DataFrame
) -> pl.DataFrame:
    unneeded = asked.join(held.filter(~pl.col("needs")), ["app", "access"], "semi")
    kept, learned = learned_points(judged, unneeded, _by_app(apps, held, total(pl.col("plain"))))
    return held.join(learned, ["app", "access"], "left", maintain_order="left").with_columns(
        pl.col("points", "undescribed") * kept + pl.col("learned").fill_null(0)
    )


def _scored(points: pl.Expr, unusual: pl.Expr) -> pl.Expr:
    """Grave access beyond an app's purpose makes it `high`, whatever its peers or verdicts say."""
    inexcusable = pl.col("grave") & (pl.col("reach") == 1) & (unusual >= _IN_DOUBT)
    return pl.max_horizontal(
        score(total(points)), pl.when(inexcusable.any().over("app")).then(HIGH_FROM)
    )


def _explain(held: pl.DataFrame) -> pl.DataFrame:
    """Each app's score is shared out in proportion to its points, in hundredths that add up."""
    # What an app writes about itself may lower its score, but never its level.
    floor = level_floor(_scored(pl.col("undescribed"), pl.col("unusual")))
    final = pl.max_horizontal(_scored(pl.col("points"), pl.col("described")), floor)
    so_far = pl.col("points").cum_sum().over("app") / total(pl.col("points"))
    reached = (100 * pl.col("score") * so_far).round()
    is_kind = pl.col("access").is_in(list(ACCESS))  # and not a combination
    rows = (
        held.with_columns(score=final)
        .with_columns(can=pl.col("access").replace_strict(KINDS["access"], KINDS["can"]))
        .select("app", "access", "score", pl.col("points").round(6), reason=reason())
        .sort("app", -pl.col("points"), ~is_kind, "access")
        .with_columns(reached=reached)
        .with_columns(
            points=pl.col("reached").diff().over("app").fill_null(pl.col("reached")) / 100
        )
    )
    items = pl.struct("access", pl.col("points").round(2), "reason").struct.json_encode()
    return (
        rows.with_columns(item=items)
        .group_by("app")
        .agg(
            pl.first("score", "reason"),
            pl.col("access").filter(is_kind).sort(),
            "item",
        )
        .with_columns(contributions=pl.format("[{}]", pl.col("item").list.join(",")))
    )
