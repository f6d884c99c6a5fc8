"""The child process: a request's body comes in, and its answer or a refusal goes out."""

import signal
import sys
from typing import Any

import orjson

from graph.errors import InvalidInput, OptionNeeded
from graph.files.any_table import read_any_records
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.drawing import draw
from recommender.rules.forms.saving import to_document
from server.schemas.rule_tables import Applying, Labelled, Learning, Mining
from server.toolkit import limits
from workers.toolkit import applying, reports
from workers.toolkit.frames import Columns, Examples, examples


def _learn(request: bytes) -> dict[str, Any]:
    from workers.toolkit.learning import Settings, learn

    body = Learning.model_validate_json(request)
    after = Chain() if body.after is None else applying.opened(body.after, "after")
    settings = Settings(**body.model_dump(include=set(vars(Settings()))))
    chain, report = learn(_examples(body, after), after, settings)
    model = chain.stages[-1]
    made = {"saved": to_document(chain), "drawing": draw(model) if body.draw else None}
    return report | reports.described(chain, body.form) | made


def _mine(request: bytes) -> dict[str, Any]:
    from workers.toolkit.mining import mine

    body = Mining.model_validate_json(request)
    options = body.model_dump(include={"support", "confidence", "longest", "support_of"})
    rules, why, ignored = mine(_examples(body, Chain()), limit=limits.MINED_RULES, **options)
    return {"rules": rules.to_dicts(), "why": why or None, "ignored": ignored}


def _apply(request: bytes) -> dict[str, Any]:
    body = Applying.model_validate_json(request)
    chain, table = applying.opened(body.saved, "saved"), read_any_records(body.rows, "rows")
    rows, unseen = applying.apply(chain, table, "network", body.keep)
    return {"items": rows.to_dicts(), "unseen": unseen}


def _examples(body: Labelled, after: Chain) -> Examples:
    columns = Columns(body.target, body.ignore, body.categories, body.skip_unlabelled, body.use)
    return examples(read_any_records(body.rows, "rows"), columns, after)


def _as_field(option: str, value: str | None) -> str:
    field = "categories" if option == "category" else option
    return f'"{field}": {value}' if value else f'"{field}"'


def main() -> None:
    signal.alarm(int(limits.SECONDS) + 5)  # in case the parent is killed
    work = {"Learning": _learn, "Mining": _mine, "Applying": _apply}[sys.argv[1]]
    try:
        if len(answer := orjson.dumps(work(sys.stdin.buffer.read()))) > limits.ANSWER_BYTES:
            raise limits.passed(f"{limits.ANSWER_BYTES >> 20} MB in its answer")
    except InvalidInput as refusal:
        text = refusal.worded(_as_field) if isinstance(refusal, OptionNeeded) else str(refusal)
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.exit(limits.REFUSED)
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    main()
