"""Jobs on a user's executor. One that fails there is done here, so a worker's trouble costs only time."""

import socket
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import cache
from importlib.metadata import version
from operator import call
from typing import TypeVar

from kgpop.threads import ahead

PATIENCE = 120.0
"""Seconds to wait for a job. An executor that takes longer is given no more of this call's."""
_IN_FLIGHT = 32

R = TypeVar("R")


class Elsewhere(Exception):
    """A worker that does not see what the client sees."""


class Workers:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._failures = executor, Counter[str]()
        warnings.filterwarnings("ignore", "Sending large graph", UserWarning)  # Dask's advice, which no user can take

    @property
    def is_stalled(self) -> bool:
        return TimeoutError.__name__ in self._failures

    def results(self, jobs: Iterable[Callable[[], R]]) -> Iterator[R]:
        """In the order of the jobs, which are made only as they are needed."""
        started = deque[tuple[Callable[[], R], Future[R]]]()
        try:
            for job in jobs:
                started.append((job, self._submit(job)))
                if len(started) == _IN_FLIGHT:
                    yield self._result(*started.popleft())
            while started:
                yield self._result(*started.popleft())
        finally:
            for _, future in started:
                future.cancel()

    def _submit(self, job: Callable[[], R]) -> Future[R]:
        try:
            if self.is_stalled:
                raise TimeoutError
            return self._executor.submit(_if_alike, _versions(), job)
        except Exception as error:
            failed = Future[R]()
            failed.set_exception(error)
            return failed

    def _result(self, job: Callable[[], R], future: Future[R]) -> R:
        try:
            return future.result(0 if self.is_stalled else PATIENCE)
        except Exception as error:
            future.cancel()
            self._failures[str(error) if isinstance(error, Elsewhere) else type(error).__name__] += 1
        return job()

    def take_notes(self) -> list[str]:
        """On the failures since the last call."""
        failures, self._failures = self._failures, Counter()
        return [f"{n:,} jobs failed on the executor ({cause}), and were done here" for cause, n in failures.items()]


@cache
def _versions() -> tuple[str, str]:
    return version("kgpop"), version("polars")


def _if_alike(versions: tuple[str, str], job: Callable[[], R]) -> R:
    if versions != _versions():  # Polars hashes differently in each
        raise Elsewhere("a worker has another version of kgpop or Polars")
    return job()


def require_machine(name: str | None) -> None:
    """A path or a loopback address means something else on another machine."""
    if name not in (None, socket.gethostname()):
        raise Elsewhere("a worker is not on this machine")


def results(jobs: Iterable[Callable[[], R]], workers: Workers | None) -> Iterator[R]:
    """In order: from the workers or, without any, from threads."""
    return workers.results(jobs) if workers else ahead(call, jobs)
