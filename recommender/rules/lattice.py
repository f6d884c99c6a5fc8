"""The miner's search through sets of items.

A set is *open* for a class while it has the support for it, and neither it nor a subset is a
rule for it. Only open sets are kept, in a trie, and a set is counted only for the classes for which
all its subsets are open. A set that covers the same cases as one of its subsets is dropped, since
whatever it could conclude a shorter rule concludes too.

The search goes depth first and extends a set only by items below its own, which meets every subset
before its supersets, and holds the covered rows of just one path.
"""

import numpy as np
from numba import njit

from recommender.rules.bitsets import Array, lowest, tally

DONE, OUT_OF_NODES, OUT_OF_RULES, OUT_OF_CANDIDATES = range(4)
LABEL, HITS, CASES, LENGTH, ITEMS = range(5)  # the columns of `rules`
ITEM, COVERED, FIRST, END, OPEN = range(5)  # those of `nodes`: children, then a bit for each class


@njit(cache=True, nogil=True, error_model="numpy")
def search(
    bits: Array,
    attributes: Array,
    bounds: Array,
    sizes: Array,
    prior: Array,
    least: int,
    of_cases: bool,
    threshold: float,
    unconditional: bool,
    candidates: int,
    nodes: Array,
    rules: Array,
    confidences: Array,
) -> tuple[int, int, int, float]:
    """Fill `rules`, given rows in order of class, those of class c from bounds[c] to bounds[c + 1].

    Returns how it ended, the number of rules, the most support, and the best confidence.
    """
    longest, classes, rows = rules.shape[1] - ITEMS, len(prior), bounds[-1]
    covers = np.empty((longest + 2, bits.shape[1]), np.int64)
    for word in range(bits.shape[1]):
        covers[0, word] = -1
    path = np.zeros(longest + 1, np.int64)  # the node at each depth
    following = np.zeros(longest + 1, np.int64)  # its next child to descend to
    subsets = np.zeros((longest + 1, longest + 1), np.int64)  # its subsets that lack one item
    cursors = np.zeros(longest + 1, np.int64)
    zero = rows - rows  # not a literal, which would compile `tally` once more
    found, most, best, imagined = 0, 0, 0.0, 0.0
    for label in range(classes):
        imagined += prior[label]

    cases, weight = tally(covers, zero, covers, zero, zero, rows, sizes)
    nodes[0, ITEM], nodes[0, COVERED] = len(bits), cases
    for column in range(OPEN, nodes.shape[1]):
        nodes[0, column] = 0
    for label in range(classes):
        if bounds[label] == bounds[label + 1]:
            continue
        if unconditional:
            hits, share = tally(covers, zero, covers, zero, bounds[label], bounds[label + 1], sizes)
            confidence = (share + prior[label]) / max(weight + imagined, 1e-300)
            support = cases if of_cases and hits else hits
            most = max(most, support)
            best = max(best, confidence) if support >= least else best
            if support >= least and confidence >= threshold:
                if found == len(rules):
                    return OUT_OF_RULES, found, most, best
                rules[found, LABEL], rules[found, HITS], rules[found, CASES] = label, hits, cases
                rules[found, LENGTH], confidences[found] = 0, confidence
                found += 1
                continue
        nodes[0, OPEN + (label >> 6)] |= 1 << (label & 63)

    depth, kept = zero, 1
    while True:
        # Count the extensions of the node at this depth. Each is tried in the next free node.
        node = path[depth]
        nodes[node, FIRST] = following[depth] = kept
        for k in range(depth):
            cursors[k] = nodes[subsets[depth, k], FIRST]
        start = nodes[path[depth - 1], FIRST] if depth else 0
        for sibling in range(start, node if depth else len(bits)):
            item = nodes[sibling, ITEM] if depth else sibling
            candidates -= 1
            if candidates < 0:
                return OUT_OF_CANDIDATES, found, most, best
            if kept == len(nodes):
                return OUT_OF_NODES, found, most, best
            if depth and attributes[item] == attributes[nodes[node, ITEM]]:
                continue
            for column in range(OPEN, nodes.shape[1]):
                nodes[kept, column] = nodes[node, column]
            fewest = nodes[node, COVERED] if depth or unconditional else -1
            alive = True
            for k in range(depth):
                at, end = cursors[k], nodes[subsets[depth, k], END]
                while at < end and nodes[at, ITEM] < item:
                    at += 1
                cursors[k] = at
                if at == end or nodes[at, ITEM] != item:
                    alive = False
                    break
                fewest = min(fewest, nodes[at, COVERED])
                for column in range(OPEN, nodes.shape[1]):
                    nodes[kept, column] &= nodes[at, column]
            if not alive:
                continue

            cases, alive = -1, False
            column, untried = OPEN, nodes[kept, OPEN]
            while untried or column + 1 < nodes.shape[1]:
                if not untried:
                    column += 1
                    untried = nodes[kept, column]
                    continue
                label, bit = ((column - OPEN) << 6) + lowest(untried), untried & -untried
                untried ^= bit
                candidates -= 1
                low, high = bounds[label], bounds[label + 1]
                hits, share = tally(covers, depth, bits, item, low, high, sizes)
                if cases < 0 and hits >= (1 if of_cases else least):
                    cases, weight = tally(covers, depth, bits, item, zero, rows, sizes)
                    if cases == fewest:
                        break
                support = cases if of_cases and hits else hits
                most = max(most, support)
                if support < least:
                    nodes[kept, column] ^= bit
                    continue
                confidence = (share + prior[label]) / max(weight + imagined, 1e-300)
                best = max(best, confidence)
                if confidence < threshold:
                    alive = True
                    continue
                if found == len(rules):
                    return OUT_OF_RULES, found, most, best
                nodes[kept, column] ^= bit
                rules[found, LABEL], rules[found, HITS], rules[found, CASES] = label, hits, cases
                rules[found, LENGTH], rules[found, ITEMS] = depth + 1, item
                for k in range(depth):
                    rules[found, ITEMS + 1 + k] = nodes[path[depth - k], ITEM]
                confidences[found] = confidence
                found += 1
            if alive and depth + 1 < longest:
                nodes[kept, ITEM], nodes[kept, COVERED] = item, cases
                kept += 1
        nodes[node, END] = kept

        # Go on to the next node that has not been extended.
        while following[depth] == nodes[path[depth], END]:
            depth -= 1
            if depth < 0:
                return DONE, found, most, best
        child = following[depth]
        following[depth] += 1
        item = nodes[child, ITEM]
        for k in range(depth):
            at = nodes[subsets[depth, k], FIRST]
            while nodes[at, ITEM] != item:
                at += 1
            subsets[depth + 1, k] = at
        subsets[depth + 1, depth], path[depth + 1] = path[depth], child
        for word in range(bits.shape[1]):
            covers[depth + 1, word] = covers[depth, word] & bits[item, word]
        depth += 1
