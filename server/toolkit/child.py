"""The child process: a request's body comes in, and its answer or a refusal goes out."""

import signal
import sys
from typing import Any

import orjson

from graph.errors import InvalidInput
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
    return report | reports.described(model, body.form) | made


def _mine(request: bytes) -> dict[str, Any]:
    from workers.toolkit.mining import mine

    body = Mining.model_validate_json(request)
    options = body.model_dump(include={"support", "confidence", "longest", "support_of"})
    rules, why = mine(_examples(body, Chain()), limit=limits.MINED_RULES, **options)
    return {"rules": rules.to_dicts(), "why": why or None}


def _apply(request: bytes) -> dict[str, Any]:
    body = Applying.model_validate_json(request)
    chain, table = applying.opened(body.saved, "saved"), read_any_records(body.rows, "rows")
    return {"items": applying.apply(chain, table, "network").to_dicts()}


def _examples(body: Labelled, after: Chain) -> Examples:
    columns = Columns(body.target, body.ignore, body.categories, body.skip_unlabelled)
    return examples(read_any_records(body.rows, "rows"), columns, after)


def main() -> None:
    signal.alarm(int(limits.SECONDS) + 5)  # in case the parent is killed
    work = {"Learning": _learn, "Mining": _mine, "Applying": _apply}[sys.argv[1]]
    try:
        if len(answer := orjson.dumps(work(sys.stdin.buffer.read()))) > limits.ANSWER_BYTES:
            raise limits.passed(f"{limits.ANSWER_BYTES >> 20} MB in its answer")
    except InvalidInput as refusal:
        sys.stdout.buffer.write(str(refusal).encode(errors="replace"))
        sys.exit(limits.REFUSED)
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    main()
