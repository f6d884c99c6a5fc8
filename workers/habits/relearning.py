"""Learning the habits of people whose cases have changed, and storing them beside their edits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import batched

import orjson
import polars as pl

from graph.installation import Installation
from graph.records import HABITS
from graph.retention import Writer
from graph.rules import DEFAULT_CONFIDENCE, contact_numbers, put_rules
from graph.schema import RULE, USER
from graph.stores import Transaction
from recommender.rules.expert import same_habit
from recommender.rules.habits.learning import Habits, learn_habits
from workers.habits.cases import read_cases
from workers.habits.records import Kept, Numbers, circles, learned_id, spelled_out

_ROWS_A_PERSON = 40  # that a write may take


@dataclass(frozen=True)
class Lessons:
    """`due` has the `user`, `confidence` and `digest` of each person to learn again."""

    cases: dict[str, pl.DataFrame]
    due: pl.DataFrame
    people: int  # who have cases


def read_lessons(
    site: Installation, tx: Transaction, users: Sequence[str] | None = None
) -> Lessons:
    cases = read_cases(site, tx, users)
    columns = ("id", "digest")
    stored = tx.scan(HABITS, columns) if users is None else tx.find(HABITS, "id", users, columns)
    sums = pl.concat(map(_summed, cases.values())).group_by("user").agg(pl.sum("sum"))
    # Whoever has no cases left is due too, and loses their learned rules.
    people = sums.join(stored, left_on="user", right_on="id", how="full", coalesce=True)
    digest = pl.concat_str(pl.lit(version("vouch-recommender")), "confidence", "sum", separator="/")
    due = (
        people.join(_confidences(tx, people["user"]), on="user")
        .filter(pl.col("sum").is_null() | pl.col("digest").ne_missing(digest))
        .select("user", "confidence", digest=digest)
    )
    return Lessons(cases, due.sort("user"), sums.height)


def relearn(site: Installation, lessons: Lessons, write: Writer) -> None:
    for (confidence,), due in lessons.due.partition_by("confidence", as_dict=True).items():
        digests = dict(due.select("user", "digest").rows())
        size = max(site.store.batch_rows // _ROWS_A_PERSON, 1)
        for users, cases in _batches(lessons.cases, [*digests], size):
            learned: dict[str, dict[str, Habits]] = {user: {} for user in users}
            for goal, rows in cases.items():
                for user, habits in learn_habits(rows, goal, confidence):
                    learned[user][goal] = habits
            write(partial(_store, learned, confidence, digests))


def _summed(cases: pl.DataFrame) -> pl.DataFrame:
    """A hash of each person's cases that does not depend on their order."""
    content = pl.struct(pl.exclude("context"), pl.col("context").list.join("\0")).hash()
    return cases.group_by("user").agg(sum=content.sum())


def _confidences(tx: Transaction, users: pl.Series) -> pl.DataFrame:
    wishes = tx.find(USER, "id", users, ("id", "rule_confidence"))
    confidence = pl.col("rule_confidence").fill_null(DEFAULT_CONFIDENCE)
    return wishes.select(user="id", confidence=confidence)


def _batches(
    cases: Mapping[str, pl.DataFrame], users: Sequence[str], size: int
) -> Iterator[tuple[Sequence[str], dict[str, pl.DataFrame]]]:
    batch = pl.col("user").replace_strict(
        users, [at // size for at in range(len(users))], default=None
    )
    parts = {
        goal: rows.with_columns(batch=batch).drop_nulls("batch").partition_by("batch", as_dict=True)
        for goal, rows in cases.items()
    }
    for at, some in enumerate(batched(users, size, strict=False)):
        yield some, {goal: found[at,] for goal, found in parts.items() if (at,) in found}


def _store(
    learned: Mapping[str, Mapping[str, Habits]],
    confidence: float,
    digests: Mapping[str, str | None],
    tx: Transaction,
) -> None:
    """Not for somebody who has meanwhile been erased, or asked for another confidence."""
    users = _confidences(tx, pl.Series([*learned])).filter(confidence=confidence)["user"]
    stored, numbers = tx.find(RULE, "user", users), contact_numbers(tx, users)
    edits = defaultdict(list)
    for row in stored.drop_nulls("edited").iter_rows(named=True):
        edits[row["user"]].append(Kept.from_row(row))
    rows = [
        kept.row(user, numbers[user])
        for user in users
        for kept in (*edits[user], *_unedited(learned[user], edits[user], numbers[user]))
    ]
    rules = RULE.frame(rows)
    tx.remove(RULE, "id", stored.join(rules, on="id", how="anti")["id"])
    put_rules(tx, rules.join(stored, on=rules.columns, how="anti", nulls_equal=True))
    tx.remove(HABITS, "id", [user for user in users if not learned[user]])
    records = (
        {"id": user, "guesses": _guesses(learned[user]), "digest": digests[user]}
        for user in users
        if learned[user]
    )
    tx.upsert(HABITS, HABITS.frame(records))


def _unedited(
    learned: Mapping[str, Habits], edits: Sequence[Kept], numbers: Numbers
) -> Iterator[Kept]:
    """The learned rules, less those habits that the person has disabled or deleted."""
    refused = [edit for edit in edits if edit.origin == "learned"]
    taken = {edit.id for edit in edits}
    for habits in learned.values():
        ids, members = [learned_id(rule, numbers) for rule in habits.rules], circles(habits.rules)
        beaten = defaultdict(list)
        for winner, loser in habits.overrides:
            beaten[winner].append(ids[loser])
        for at, (id, rule) in enumerate(zip(ids, habits.rules, strict=True)):
            whole = spelled_out(rule, members) if refused else rule
            if id not in taken and not any(same_habit(edit.rule, whole) for edit in refused):
                yield Kept(id, rule, overrides=tuple(sorted(beaten[at])))


def _guesses(learned: Mapping[str, Habits]) -> str:
    parts = {
        goal: {"guesser": habits.guesser.to_json(), "remark": habits.remark}
        for goal, habits in learned.items()
    }
    return orjson.dumps(parts).decode()
