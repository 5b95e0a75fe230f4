"""Queries, NumPy and Polars release the GIL, so threads use a second core. Every layer may import this module."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

THREADS = 2

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """A failure cancels what has not started."""
    items = list(items)
    if len(items) <= 1:
        return list(map(function, items))
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_background(job: Callable[[], T]) -> Future[T]:
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(job)
    finally:
        pool.shutdown(wait=False)


def ahead(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The same as `in_parallel`, with only a few items and results in memory at a time."""
    remaining = iter(items)
    if len(first := list(islice(remaining, 2))) < 2:
        yield from map(function, first)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        started = deque[Future[R]]()
        for item in chain(first, remaining):
            started.append(pool.submit(function, item))
            if len(started) > THREADS:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
