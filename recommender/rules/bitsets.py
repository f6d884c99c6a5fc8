"""Sets of rows as bits, and sums over the rows that two such sets share."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

type Array = NDArray[Any]

# Callers do not pass the first parameter of an intrinsic, which its own types fail to say.
_instruction: Callable[[Any], Callable[[int], int]] = cast(Any, intrinsic)


@_instruction
def ones(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@_instruction
def lowest(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(word), build


@njit(cache=True, nogil=True)
def pack(items: Array, order: Array) -> Array:
    """For each item, a bit for each row, with the rows taken in the given order."""
    width = items.shape[1]
    bits = np.empty((width, (len(order) + 63) >> 6), np.int64)
    words = np.empty(width, np.int64)
    for word in range(bits.shape[1]):
        for item in range(width):
            words[item] = 0
        for place in range(word << 6, min(len(order), (word + 1) << 6)):
            row, shift = order[place], place & 63
            for item in range(width):
                words[item] |= np.int64(items[row, item]) << shift
        for item in range(width):
            bits[item, word] = words[item]
    return bits


@njit(cache=True, nogil=True, forceinline=True)
def tally(
    left: Array, one: int, right: Array, other: int, start: int, stop: int, sizes: Array
) -> tuple[int, float]:
    """The cases, and their weight, in the rows start..stop of both left[one] and right[other].

    `sizes` holds the cases and the weight of each row, or nothing if every row is one case.
    """
    first, last = start >> 6, (stop - 1) >> 6
    head, tail = -1 << (start & 63), ~(-2 << ((stop - 1) & 63))
    if not len(sizes):
        count = 0
        for word in range(np.uint64(first), np.uint64(last + 1)):  # unsigned, to be vectorised
            count += ones(left[one, word] & right[other, word])
        count -= ones(left[one, first] & right[other, first] & ~head)
        count -= ones(left[one, last] & right[other, last] & ~tail)
        return count, float(count)
    cases = weight = 0.0
    for at in range(first, last + 1):
        both = left[one, at] & right[other, at]
        both &= (head if at == first else -1) & (tail if at == last else -1)
        while both:
            row = (at << 6) + lowest(both)
            cases += sizes[row, 0]
            weight += sizes[row, 1]
            both &= both - 1
    return int(cases), weight
