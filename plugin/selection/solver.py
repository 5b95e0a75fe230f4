"""Solve a problem: reduce it, start from a greedy solution, and let CBC improve the parts in parallel."""

import time
from concurrent.futures import ALL_COMPLETED, FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Self

import numpy as np

from kgpop.errors import SolverError
from kgpop.selection.greedy import greedy
from kgpop.selection.problem import Problem, Solution, batches
from kgpop.selection.processes import CORES, SolverProcesses, solve_anywhere
from kgpop.selection.reductions import reduce
from kgpop.shapes.arrays import Mask

PART_SIZE = 1_500


class Solver:
    """Close the solver to end its child processes."""

    def __init__(self, time_limit: float, executor: Executor | None = None) -> None:
        self.processes, self._given = SolverProcesses(), executor
        self._threads = ThreadPoolExecutor(CORES)
        self.restart(time_limit)

    def restart(self, time_limit: float) -> None:
        """All calls of `solve` from here on share the time limit."""
        self.seconds_left, self.crashes = time_limit, 0

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.processes.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def expect(self, variables: int) -> None:
        """Get ready, in the background, for a problem of about this size."""
        if not self._given:
            self.processes.warm(variables // (5 * PART_SIZE))

    def solve(self, problem: Problem, *, here: bool = False) -> Solution:
        if not any(
            pairs.size for pairs in (problem.implications, problem.exclusions, problem.members, problem.penalised)
        ):
            return Solution.of(problem, problem.weights > 0, 0)
        deadline = time.time() + self.seconds_left
        kernel = reduce(problem)
        chosen, gap = self._solve_parts(kernel.problem, deadline, None if here else self._given)
        self.seconds_left = deadline - time.time()
        whole = kernel.expand(chosen)
        if not problem.allows(whole):
            raise SolverError("the solution breaks a constraint, so nothing was written")
        return Solution.of(problem, whole, problem.value(whole) + gap)

    def _solve_parts(self, problem: Problem, deadline: float, given: Executor | None) -> tuple[Mask, float]:
        """A solution, and how much more the best one may be worth."""
        if not len(problem):
            return np.zeros(0, dtype=bool), 0.0
        parts = batches(problem.components(), np.ones(len(problem), dtype=bool), PART_SIZE)
        problems = problem.split(parts)
        futures = [self._submit(part, deadline, given) for part in problems]
        try:
            chosen = greedy(problem)
            wait(futures, max(deadline - time.time(), 0), ALL_COMPLETED if given else FIRST_EXCEPTION)
            for n, future in enumerate(futures if given else ()):
                if future.done() and (future.cancelled() or future.exception()):  # as when its worker was killed
                    futures[n] = self._submit(problems[n], deadline, None)
            wait(futures, max(deadline - time.time(), 0), FIRST_EXCEPTION)
        finally:
            for future in futures:
                if not future.done():
                    future.cancel()
        answers = [_answer(future) for future in futures]
        self.crashes += answers.count(None) * (time.time() < deadline)
        gap = 0.0
        for variables, part, answer in zip(parts, problems, answers, strict=True):
            chosen[variables], bound = _better(part, chosen[variables], answer)
            gap += bound - part.value(chosen[variables])
        return chosen, gap

    def _submit(self, part: Problem, deadline: float, given: Executor | None) -> Future[Solution | None]:
        if given:
            with suppress(RuntimeError):  # it is broken or shut down
                return given.submit(solve_anywhere, part, deadline)
        return self._threads.submit(self.processes.solve, part, deadline)


def _answer(future: Future[Solution | None]) -> Solution | None:
    """None if CBC crashed or ran out of time. If it could not start, this raises."""
    return future.result() if future.done() and not future.cancelled() else None


def _better(part: Problem, start: Mask, answer: Solution | None) -> tuple[Mask, float]:
    """CBC's solution and bound, unless it gave none, a wrong one or a worse one than the start."""
    if answer is None or not part.allows(answer.chosen) or answer.bound < part.value(start) - 1e-6:
        return start, float(part.weights.sum())
    return (answer.chosen if part.value(answer.chosen) >= part.value(start) else start), answer.bound
