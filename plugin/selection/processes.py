"""Child processes for CBC, so that its crashes and overruns cost one part of the problem and no more."""

import os
import pickle
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from subprocess import PIPE, Popen
from threading import Lock, Timer

from kgpop.errors import SolverError
from kgpop.selection.problem import Problem, Solution

COMMAND = [sys.executable, "-P", "-m", "kgpop.selection.worker"]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Child:
    def __init__(self) -> None:
        self._log, self._is_ready, self.was_stopped = tempfile.TemporaryFile(), False, False  # noqa: SIM115
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        try:
            # In a session of its own a child does not see Ctrl-C; the parent ends it.
            self.process = Popen(
                COMMAND, stdin=PIPE, stdout=PIPE, stderr=self._log, env=environment, start_new_session=True
            )
        except OSError as error:
            raise SolverError(f"the solver cannot start: {error}") from None

    def ask(self, problem: Problem, deadline: float) -> Solution | None:
        """None if it crashed on the problem, or was stopped."""
        assert self.process.stdin and self.process.stdout
        try:
            self._is_ready = self._is_ready or pickle.load(self.process.stdout)
            pickle.dump((problem, deadline), self.process.stdin)
            self.process.stdin.flush()
            solution: Solution = pickle.load(self.process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.process.kill()
            if self._is_ready or self.was_stopped:
                return None
            raise SolverError(f"the solver cannot start: {self._last_words()}") from None
        return solution

    def _last_words(self) -> str:
        status = self.process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1][:300] if lines else f"its process ended with status {status}"

    def stop(self) -> None:
        self.was_stopped = True
        self.process.kill()

    def close(self) -> None:
        self.stop()
        with suppress(OSError), self._log, self.process:
            pass


class SolverProcesses:
    def __init__(self) -> None:
        self.children: list[_Child] = []
        self._idle: list[_Child] = []
        self._lock = Lock()

    def warm(self, count: int) -> None:
        """Start children ahead of need: loading CBC takes longer than most problems do."""
        with self._lock:
            self._idle += [self._start() for _ in range(min(count, CORES) - len(self.children))]

    def _start(self) -> _Child:
        self.children.append(_Child())
        return self.children[-1]

    def solve(self, problem: Problem, deadline: float) -> Solution | None:
        """The child's answer, or None if it crashed or was still busy at the deadline."""
        if (seconds := deadline - time.time()) <= 0:
            return None
        with self._lock:
            child = self._idle.pop() if self._idle else self._start()
        watchdog, solution = Timer(seconds, child.stop), None
        watchdog.start()
        try:
            # CBC looks at the clock only now and then, so it is told to stop early.
            solution = child.ask(problem, deadline - 0.15 * seconds)
        finally:
            watchdog.cancel()
            with self._lock:
                if solution and not child.was_stopped:
                    self._idle.append(child)
                elif child in self.children:
                    self.children.remove(child)
                    child.close()
        return solution

    def close(self) -> None:
        with self._lock:
            children, self.children, self._idle = self.children, [], []
        for child in children:
            child.close()


@cache
def _resident_processes() -> SolverProcesses:
    return SolverProcesses()


def solve_anywhere(problem: Problem, deadline: float) -> Solution | None:
    """The task for another executor's worker. Its children end when that worker does."""
    return _resident_processes().solve(problem, deadline)
