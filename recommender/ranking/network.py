"""A correction to the blend: one layer of rectifiers, fitted so that hidden apps top their lists.

correction = Σ_h v_h · max(0, x·W_h + b_h), with x = ±log(1 + |feature| / its typical size)

The blend gives each signal a curve of its own. This can also say that contacts matter more where
they agree with each other, or that a niche app suits only somebody with niche tastes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from recommender.affinity.products import Array
from recommender.evaluation.holdout import TOP
from recommender.parallel import in_parallel
from recommender.ranking.lessons import Lessons, softmax

UNITS = 48
EPOCHS = 6
_LISTS = 32  # in a batch
_RATE, _DECAY = 0.012, 0.02


@dataclass(frozen=True)
class Network:
    scales: Array  # by feature; infinite for one that never varied
    weights: Array  # features × units
    biases: Array
    outputs: Array

    def corrections(self, values: Array) -> Array:
        hidden = _inputs(values, self.scales) @ self.weights + self.biases
        return np.asarray(hidden.clip(min=0) @ self.outputs)

    def contributions(self, values: Array, groups: Array) -> Array:
        """Candidates × groups of features, which add up to the corrections.

        The last group gets the correction that it would cause alone. The others share the rest by
        integrated gradients from zero, which for one layer are exact: each unit's change is split
        in proportion to what each group added to its input. A group of zeros gets nothing.
        """
        inputs = _inputs(values, self.scales)
        *added, last = (
            inputs[:, groups == group] @ self.weights[groups == group]
            for group in range(groups.max() + 1)
        )
        before, change = last + self.biases, sum(added)
        rise = (before + change).clip(min=0) - before.clip(min=0)
        slopes = np.divide(rise, change, out=np.sign(before), where=change != 0).clip(0, 1)
        parts = [(part * slopes) @ self.outputs for part in added]
        return np.column_stack([*parts, before.clip(min=0) @ self.outputs])


def fit_network(lessons: Lessons, blended: Array, lists: Array, members: int) -> Network:
    """The mean of several fits to these lists, which is itself one wider layer."""
    scales = np.array([_typical(row[::7]) for row in lessons.values], np.float32)
    inputs = _inputs(lessons.values, scales)
    centre, spread = inputs[::7].mean(axis=0), inputs[::7].std(axis=0) + 0.05
    inputs -= centre
    inputs /= spread
    fits = in_parallel(partial(_descend, lessons, inputs, blended, lists), range(members))
    weights, biases, outputs = (np.hstack(side) for side in zip(*fits, strict=True))
    weights /= spread[:, None]
    return Network(scales, weights, biases - centre @ weights, outputs / members)


def _typical(values: Array) -> float:
    return float(np.median(np.abs(values[values != 0]))) / 3 if np.ptp(values) else np.inf


def _inputs(values: Array, scales: Array) -> Array:
    inputs = np.divide(values.T, scales, order="C")
    for block in np.array_split(inputs, len(inputs) // 2000 + 1):  # each stays in the cache
        np.copysign(np.log(np.abs(block) + 1), block, out=block)
    return np.asarray(inputs)


def _descend(
    lessons: Lessons, inputs: Array, blended: Array, lists: Array, seed: int
) -> list[Array]:
    """AdamW on −Σ_lists Σ_hidden apps log softmax(blend + correction) / √(apps hidden)."""
    rng, width = np.random.default_rng(seed), inputs.shape[1]
    weights = rng.standard_normal((width, UNITS), np.float32) / np.float32(2 * width**0.5)
    biases, outputs = np.zeros(UNITS, np.float32), rng.standard_normal(UNITS, np.float32) / 50
    state = [(each, 0 * each, 0 * each) for each in (weights, biases, outputs)]
    lengths = np.bincount(lessons.rows, minlength=len(lessons.users))
    firsts, worth = lengths.cumsum() - lengths, lessons.wanted.clip(1, TOP).astype("f4") ** -0.5
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in np.array_split(rng.permutation(lists), -(-len(lists) // _LISTS))
    ]
    for step, batch in enumerate(batches, 1):
        sizes = lengths[batch]
        starts = sizes.cumsum() - sizes
        at = np.arange(sizes.sum()) + np.repeat(firsts[batch] - starts, sizes)
        x, hits = inputs.take(at, axis=0), np.float32(lessons.hits[at])
        hidden = np.maximum(x @ weights + biases, 0)
        chances = softmax(blended[at] + hidden @ outputs, starts, sizes)
        errors = chances * np.repeat(np.add.reduceat(hits, starts), sizes) - hits
        errors *= np.repeat(worth[batch], sizes) / len(batch)
        passed = (hidden > 0) * errors[:, None]
        slopes = x.T @ passed * outputs, passed.sum(axis=0) * outputs, errors @ hidden
        rate = _RATE * min(step / 20, 1) * (1 - step / len(batches))
        for (values, mean, square), slope in zip(state, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
            values -= rate * (move + _DECAY * values)
    return [weights, biases, outputs]
