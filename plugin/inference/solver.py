"""Solve a problem: reduce it, start from a greedy solution, and let CBC improve the parts in parallel."""

import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Self

import numpy as np

from kgpop.arrays import Mask
from kgpop.errors import SolverError
from kgpop.inference.crew import CORES, Crew, solve_anywhere
from kgpop.inference.greedy import greedy
from kgpop.inference.problem import Problem, Solution, batches
from kgpop.inference.reductions import reduce

PART_SIZE = 1_500


class Solver:
    """All calls of `solve` share one time limit. Close the solver to end its child processes."""

    def __init__(self, time_limit: float, executor: Executor | None = None) -> None:
        self.seconds_left = time_limit
        self._crew, self._cleanup = Crew(), ExitStack()
        self._task = solve_anywhere if executor else self._crew.solve
        self._executor = executor or self._cleanup.enter_context(ThreadPoolExecutor(CORES))
        self._cleanup.callback(self._crew.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def expect(self, variables: int) -> None:
        """Get ready, in the background, for a problem of about this size."""
        if self._task is not solve_anywhere:
            self._crew.warm(variables // (5 * PART_SIZE))

    def solve(self, problem: Problem) -> Solution:
        deadline = time.time() + self.seconds_left
        kernel = reduce(problem)
        rest = kernel.problem
        parts = batches(rest.components(), np.ones(len(rest), dtype=bool), PART_SIZE)
        problems = rest.split(parts)
        futures = [self._executor.submit(self._task, part, deadline) for part in problems]
        try:
            chosen = greedy(rest)
            wait(futures, max(deadline - time.time(), 0))
        finally:
            answers = [_answer(future) for future in futures]
        gap = 0.0
        for variables, part, answer in zip(parts, problems, answers, strict=True):
            chosen[variables], bound = _better(part, chosen[variables], answer)
            gap += bound - part.value(chosen[variables])
        self.seconds_left = deadline - time.time()
        whole = kernel.expand(chosen)
        if not problem.allows(whole):
            raise SolverError("the solution breaks a constraint, so nothing was written")
        return Solution.of(problem, whole, problem.value(whole) + gap)


def _answer(future: Future[Solution | None]) -> Solution | None:
    if not future.done():
        future.cancel()
        return None
    return None if future.cancelled() or future.exception() else future.result()


def _better(part: Problem, start: Mask, answer: Solution | None) -> tuple[Mask, float]:
    """CBC's solution and bound, unless it gave none, a wrong one or a worse one than the start."""
    if answer is None or not part.allows(answer.chosen) or answer.bound < part.value(start) - 1e-6:
        return start, float(part.weights.sum())
    return (answer.chosen if part.value(answer.chosen) >= part.value(start) else start), answer.bound
