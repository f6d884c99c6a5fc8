"""Sparse products that are never held whole: only each row's best entries, or chosen ones."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, eye_array

type Array = NDArray[Any]
type _Csr = tuple[Array, Array, Array]


class Entries(NamedTuple):
    values: Array
    causes: Array  # entries × 2: the columns of `left` that gave the most, or -1


def top_product(
    left: csr_array,
    right: csr_array,
    k: int,
    *,
    support: int = 1,
    excluded: csr_array | None = None,
) -> csr_array:
    """The k largest positive entries of each row of left · right. Ties go to the lower column.

    An entry counts only if it is a sum of at least `support` terms and is not in `excluded`.
    """
    shape = left.shape[0], right.shape[1]
    skipped = csr_array(shape) if excluded is None else excluded
    reach = (binary(left) @ np.diff(right.indptr).astype(np.float64)).clip(max=min(k, shape[1]))
    starts = np.zeros(shape[0] + 1, np.int64)
    columns, values = np.empty(int(reach.sum()), np.int32), np.empty(int(reach.sum()), np.float32)
    out = starts, columns, values
    _top_product(_raw(left), _raw(right), _raw(skipped), shape[1], k, support, out)
    size = starts[-1]
    if size < 2**31:  # SciPy widens the column numbers to match
        starts = starts.astype(np.int32)
    top = csr_array((values[:size], columns[:size], starts), shape=shape)
    top.sort_indices()
    return top


def product_at(left: csr_array, right: csr_array, at: csr_array, support: int = 1) -> Entries:
    """left · right at the stored entries of `at`; 0 where fewer than `support` terms add up."""
    values, causes = np.zeros(at.nnz, np.float32), np.full((at.nnz, 2), -1, np.int32)
    _product_at(_raw(left), _raw(right), _raw(at), right.shape[1], support, values, causes)
    return Entries(values, causes)


def dots_at(left: Array, right: Array, at: csr_array) -> Array:
    """left · rightᵀ, of dense matrices, at the stored entries of `at`."""
    left, right = (np.ascontiguousarray(side, np.float32) for side in (left, right))
    return _dots_at(left, right, _raw(at))


def top_entries(matrix: csr_array, k: int) -> csr_array:
    return top_product(identity(matrix.shape[0]), matrix, k)


def values_at(matrix: csr_array, at: csr_array) -> Array:
    """The matrix's value at each stored entry of `at`."""
    return look_up(matrix.sorted_indices(), row_numbers(at), at.indices)


def look_up(matrix: csr_array, rows: Array, columns: Array) -> Array:
    # SciPy answers an empty index with a sparse array.
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0, matrix.dtype)


def identity(size: int) -> csr_array:
    return eye_array(size, format="csr", dtype=np.float32)


def binary(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz))


def with_values(matrix: csr_array, values: ArrayLike) -> csr_array:
    """A matrix of the same pattern, less the entries whose new value is 0."""
    data = np.array(values, np.float32)
    result = csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)
    result.eliminate_zeros()
    return result


def row_numbers(matrix: csr_array) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def scale_rows(matrix: csr_array, factors: Array) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: csr_array, factors: Array) -> csr_array:
    return with_values(matrix, matrix.data * factors[matrix.indices])


def shares(matrix: csr_array) -> csr_array:
    """Each row scaled to add up to 1."""
    return scale_rows(matrix, 1 / matrix.sum(axis=1).clip(min=1e-30))


def unit_rows(matrix: csr_array) -> csr_array:
    """Each row scaled to a length of 1."""
    return scale_rows(matrix, (matrix * matrix).sum(axis=1).clip(min=1e-30) ** -0.5)


def row_maxima(matrix: csr_array) -> Array:
    maxima = np.zeros(matrix.shape[0], matrix.dtype)
    np.maximum.at(maxima, row_numbers(matrix), matrix.data)
    return maxima


def relative(matrix: csr_array) -> csr_array:
    """Each row scaled so that its largest entry is 1."""
    return scale_rows(matrix, 1 / row_maxima(matrix).clip(min=1e-30))


def _raw(matrix: csr_array) -> _Csr:
    """One set of types, so that each kernel is compiled once."""
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


@njit(cache=True, nogil=True)
def _top_product(
    left: _Csr, right: _Csr, excluded: _Csr, width: int, k: int, support: int, out: _Csr
) -> None:
    starts, columns, values = out
    sums, terms = np.zeros(width, np.float32), np.zeros(width, np.int32)
    touched = np.zeros(width + 1, np.int32)
    for row in range(len(starts) - 1):
        count = 0
        for i in range(left[0][row], left[0][row + 1]):
            source, weight = left[1][i], left[2][i]
            for j in range(right[0][source], right[0][source + 1]):
                column = right[1][j]
                touched[count] = column
                count += terms[column] == 0
                terms[column] += 1
                sums[column] += weight * right[2][j]
        for i in range(excluded[0][row], excluded[0][row + 1]):
            terms[excluded[1][i]] = 0
        heap, size = columns[starts[row] :], 0
        for i in range(count):
            column = touched[i]
            if terms[column] < support or sums[column] <= 0:
                continue
            if size < k:
                heap[size] = column
                size += 1
                if size == k:
                    for parent in range(k // 2, -1, -1):
                        _sink(heap, k, parent, sums)
            elif _worse(heap[0], column, sums):
                heap[0] = column
                _sink(heap, k, 0, sums)
        for i in range(size):
            values[starts[row] + i] = sums[heap[i]]
        starts[row + 1] = starts[row] + size
        for i in range(count):
            sums[touched[i]] = terms[touched[i]] = 0


@njit(cache=True, nogil=True)
def _worse(a: int, b: int, sums: Array) -> bool:
    return bool(sums[a] < sums[b] or (sums[a] == sums[b] and a > b))


@njit(cache=True, nogil=True)
def _sink(heap: Array, size: int, parent: int, sums: Array) -> None:
    """Restore a heap that has its worst column on top."""
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        if child + 1 < size and _worse(heap[child + 1], heap[child], sums):
            child += 1
        if not _worse(heap[child], heap[parent], sums):
            return
        heap[parent], heap[child] = heap[child], heap[parent]
        parent = child


@njit(cache=True, nogil=True)
def _product_at(
    left: _Csr, right: _Csr, at: _Csr, width: int, support: int, values: Array, causes: Array
) -> None:
    slots = np.zeros(width, np.int64)  # 1 + the column's latest entry in `at`
    terms = np.zeros(len(values), np.int32)
    largest, second = np.zeros(len(values), np.float32), np.zeros(len(values), np.float32)
    for row in range(len(at[0]) - 1):
        first = at[0][row]
        for slot in range(first, at[0][row + 1]):
            slots[at[1][slot]] = slot + 1
        for i in range(left[0][row], left[0][row + 1]):
            source, weight = left[1][i], left[2][i]
            for j in range(right[0][source], right[0][source + 1]):
                slot = slots[right[1][j]] - 1
                if slot < first:
                    continue
                term = weight * right[2][j]
                values[slot] += term
                terms[slot] += 1
                if term > largest[slot]:
                    second[slot], causes[slot, 1] = largest[slot], causes[slot, 0]
                    largest[slot], causes[slot, 0] = term, source
                elif term > second[slot]:
                    second[slot], causes[slot, 1] = term, source
    for slot in range(len(values)):
        if terms[slot] < support:
            values[slot] = 0


@njit(cache=True, nogil=True, fastmath=True)
def _dots_at(left: Array, right: Array, at: _Csr) -> Array:
    values = np.zeros(len(at[1]), np.float32)
    for row in range(len(left)):
        for slot in range(at[0][row], at[0][row + 1]):
            total, column = np.float32(0), at[1][slot]
            for k in range(left.shape[1]):
                total += left[row, k] * right[column, k]
            values[slot] = total
    return values
