"""Independent pieces of training on a second core. NumPy, BLAS and the kernels free the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

THREADS = 2  # each may hold a split's models, so memory grows with this


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results, in order. No more items are taken up than there are threads."""
    with ThreadPoolExecutor(THREADS) as threads:
        yield from threads.map(work, items, buffersize=THREADS)
