"""An Android call log, as SMS Backup & Restore saves it: one person's rows of `calls`."""

from dataclasses import replace
from itertools import batched
from pathlib import Path

import polars as pl

from graph.errors import InvalidInput, OptionNeeded
from graph.files import backup_xml
from graph.files.cells import BATCH, Cells
from graph.files.options import MAX_CALLS, ReadOptions, limit
from graph.files.owners import owner
from graph.files.reading import Reading, validate
from graph.files.wall_clocks import offsets
from graph.tables import CALLS

WITHHELD = "withheld"
_KEPT = ("number", "presentation", "date", "duration", "type", "readable_date")
# The constants of android.provider.CallLog.Calls.
_INCOMING = "1"
_OUTCOMES = {
    _INCOMING: "accepted",
    "2": "outgoing",
    "3": "missed",
    "4": "missed",  # it went to voicemail
    "5": "rejected",
    "6": "rejected",  # blocked
    "7": "accepted",  # on another device
}


def is_call_log(path: Path, encoding: str) -> bool:
    return backup_xml.root_name(path, encoding) == "calls"


def refuse_messages(path: Path, encoding: str) -> None:
    if backup_xml.root_name(path, encoding) == "smses":
        raise InvalidInput(
            "is a backup of text messages, which Vouch does not read. "
            "The backup of the call log has a name that starts with calls."
        )


def read_call_log(name: str, path: Path, options: ReadOptions) -> Reading:
    user, _ = owner(path.name, options)
    if not user:
        raise OptionNeeded("is a call log, but does not say whose it is.", "Pass {user}.")
    calls = _calls(path, options.encoding)
    cells = calls.select("row", user=pl.lit(user), time="date", seconds="duration", **_parties())
    reading = validate(name, CALLS.requiring("time"), Cells(cells), options, posted=True)
    calls = calls.join(reading.frame, on="row", how="semi", maintain_order="left")
    frame = reading.frame.with_columns(
        offset=offsets(reading.frame["time"], calls["readable_date"]), code=calls["type"]
    )
    frame = frame.with_columns(outcome=_outcome()).with_columns(
        # Some phones record how long it rang, or the length of the message.
        seconds=pl.when(pl.col("outcome").is_in(["missed", "rejected"]))
        .then(0.0)
        .otherwise("seconds"),
        id=_id(),
    )
    return replace(reading, table=CALLS, frame=frame.drop("code"), notes=_notes(name, frame))


def _calls(path: Path, encoding: str) -> pl.DataFrame:
    """Numbered from 1. No other attribute, such as the contact's name, gets past here."""
    calls = (
        tuple(map(attributes.get, _KEPT))
        for tag, attributes in backup_xml.entries(path, encoding)
        if tag == "call"
    )
    schema = dict.fromkeys(_KEPT, pl.String)
    frames = [pl.DataFrame(schema=schema)]
    for batch in batched(calls, BATCH, strict=False):
        frames.append(pl.DataFrame(batch, schema, orient="row"))
        limit(sum(map(len, frames)), MAX_CALLS, "calls")
    rows = pl.concat(frames).with_columns(pl.all().str.strip_chars())
    return rows.with_row_index("row", 1).cast({"row": pl.Int64})


def _parties() -> dict[str, pl.Expr]:
    """Old phones write -1, -2 or -3 for a hidden number, and newer ones leave it empty."""
    number = pl.col("number").fill_null("").str.replace(r"([0-9])[,;].*", "$1")  # tones to dial
    digits = number.str.count_matches(r"\d")
    is_hidden = pl.col("presentation").is_in(["2", "3", "4", "5"]).fill_null(False)
    withheld = number.str.contains(r"^(-[0-9]|null|)$") | (is_hidden & (digits == 0))
    # A short code such as 112 must not be taken for the user with that id.
    contact = pl.when(digits < 7).then("tel:" + number).otherwise(number)
    return {
        "contact": pl.when(withheld).then(pl.lit(f"tel:{WITHHELD}")).otherwise(contact),
        "relationship": pl.when(withheld).then(pl.lit(WITHHELD)),
    }


def _outcome() -> pl.Expr:
    """Until it had a code for them, Android logged declined calls as incoming, of no length."""
    declined = (pl.col("code") == _INCOMING) & (pl.col("seconds") == 0)
    coded = pl.col("code").replace_strict(_OUTCOMES, default=None, return_dtype=pl.String)
    return pl.when(declined).then(pl.lit("rejected")).otherwise(coded)


def _id() -> pl.Expr:
    """From what every backup of a call agrees on: its millisecond and its direction.

    Only calls that share both are told apart by their numbers, and no digit enters the id.
    """
    way = pl.when(pl.col("outcome") == "outgoing").then(pl.lit("out")).otherwise(pl.lit("in"))
    ending = pl.col("contact").str.replace_all(r"\D", "").str.tail(7)
    turn = ending.rank("dense").over("time", way)
    return pl.format("{}-{}-{}", way, pl.col("time").dt.epoch("ms"), turn)


def _notes(name: str, calls: pl.DataFrame) -> tuple[str, ...]:
    counts = {
        "whose type is not one of Android's, and which have no outcome": "outcome",
        "that do not show the phone's clock, and follow the person's time zone": "offset",
    }
    return tuple(
        f"{name}: calls {what}: {count:,}."
        for what, column in counts.items()
        if (count := calls[column].null_count())
    )
