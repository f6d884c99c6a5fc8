"""The peer for serving: implicit's ALS behind Flask, with no keys, gate, paging or reasons."""

from pathlib import Path
from typing import Any

from flask import Flask
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

from benchmarks.peers import read


def create_app(folder: str) -> Flask:
    users, apps, uses = read(Path(folder))
    rows, names, matrix = {user: at for at, user in enumerate(users)}, list(apps), csr_matrix(uses)
    model = AlternatingLeastSquares(64, num_threads=1, use_gpu=False, random_state=0)
    model.fit(matrix, show_progress=False)
    app = Flask(__name__)

    @app.get("/v1/users/<user>/recommendations")
    def recommend(user: str) -> dict[str, Any]:
        best, scores = model.recommend(rows[user], matrix[rows[user]], N=10)
        pairs = zip(best.tolist(), scores.tolist(), strict=True)
        return {"items": [{"app": names[at], "score": score} for at, score in pairs]}

    return app
