"""Sentence embeddings of texts, computed once and kept in a file beside the graph."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from graph.settings import Settings
from recommender.text.meanings import Floats
from workers.model_files import NoModel, model_files
from workers.vector_cache import VectorCache

if TYPE_CHECKING:
    from fastembed import TextEmbedding

# About two minutes of one core. Counted in characters, so that any machine gets the same results.
_CHARACTERS_PER_RUN = 3_000_000
_CHARACTERS_PER_CALL = 20  # what a text costs besides its length
_MAX_THREADS = 8


class Encoder:
    """An `Embed`. It computes a bounded amount in its life, and leaves the rest to the next."""

    def __init__(self, settings: Settings) -> None:
        folder, weights = model_files(settings)
        try:
            self._model = _load(folder, weights)
            self._width = len(self._compute("app"))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise NoModel(f"could not be loaded from {folder} ({error})") from error
        self._identity = hashlib.sha256()
        for file in (weights, "tokenizer.json"):
            with (folder / file).open("rb") as stream:
                self._identity.update(hashlib.file_digest(stream, "sha256").digest())
        self.cache = VectorCache(settings.folder("models") / "vectors.sqlite")
        self._allowance = _CHARACTERS_PER_RUN
        self.put_off = 0  # texts

    def __call__(self, texts: Sequence[str]) -> Floats:
        digests = {text: self._digest(text) for text in texts if text}
        known = self.cache.get(list(digests.values()))
        due = [text for text in digests if digests[text] not in known and self._afford(text)]
        with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS)) as pool:
            new = dict(zip(map(digests.__getitem__, due), pool.map(self._bytes, due), strict=True))
        self.cache.put(new)
        known |= new
        vectors = np.zeros((len(texts), self._width), np.float32)
        for row, text in enumerate(texts):
            if text and (stored := known.get(digests[text])):
                vectors[row] = np.frombuffer(stored, "<f2")
        return vectors

    def _digest(self, text: str) -> bytes:
        digest = self._identity.copy()
        digest.update(text.encode())
        return digest.digest()[:16]

    def _afford(self, text: str) -> bool:
        self._allowance -= len(text) + _CHARACTERS_PER_CALL
        self.put_off += self._allowance < 0
        return self._allowance >= 0

    def _bytes(self, text: str) -> bytes:
        return self._compute(text).astype("<f2").tobytes()

    def _compute(self, text: str) -> Floats:
        # One at a time: a quantised model scales each batch as a whole, so that a text's vector
        # would depend on its companions. Without padding, this is no slower.
        return np.asarray(next(iter(self._model.embed([text]))), np.float32)


def _load(folder: Path, weights: str) -> TextEmbedding:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = uuid.uuid4().hex  # fastembed takes each name only once in a process
    TextEmbedding.add_custom_model(
        name, PoolingType.MEAN, True, ModelSource(hf=name), dim=0, model_file=weights
    )
    return TextEmbedding(name, str(folder), threads=1, specific_model_path=str(folder))
