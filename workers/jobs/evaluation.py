"""Compare Vouch with baselines on the installation's own data, and store the report."""

from datetime import UTC, datetime

import orjson
import polars as pl

from graph.errors import InvalidInput
from graph.records import EVALUATION
from graph.safety import standings
from graph.stores import Transaction
from recommender.evaluation.report import TooLittleData, evaluate
from recommender.evidence import Evidence
from recommender.risk.levels import UNKNOWN_RISK
from workers.evidence import read_evidence
from workers.jobs.steps import read_whole
from workers.queue import Lease


def run(lease: Lease) -> str:
    def read(tx: Transaction) -> tuple[int, Evidence, pl.DataFrame]:
        return tx.head()["position"], read_evidence(lease.site, tx), standings(tx)

    position, evidence, apps = read_whole(lease, read)
    if (apps["withheld"] == "unscored").mean() == 1:
        raise InvalidInput("No app's risk has been scored yet. Run `vouch train` first.")
    gate = apps.select(
        "id",
        allowed=pl.col("withheld").is_null(),
        risk=pl.col("score").fill_null(UNKNOWN_RISK) / 100,
        risky=pl.col("level").is_in(["medium", "high", "malicious"]),
    )
    try:
        report = evaluate(evidence, gate, lambda step: lease.update(detail=step))
    except TooLittleData as error:
        raise InvalidInput(str(error)) from None
    record = {"position": position, "finished": datetime.now(UTC)}
    lease.write(
        lambda tx: tx.put(EVALUATION, id="latest", report=orjson.dumps(report).decode(), **record)
    )
    people = {row["group"]: row["people"] for row in report["comparison"]}
    return f"{sum(people.values()):,} people tested"
