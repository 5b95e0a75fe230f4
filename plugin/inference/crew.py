"""Child processes for CBC, so that its crashes and overruns cost one part of the problem and no more."""

import os
import pickle
import sys
import time
from contextlib import suppress
from functools import cache
from subprocess import DEVNULL, PIPE, Popen
from threading import Lock, Timer

from kgpop.inference.problem import Problem, Solution

COMMAND = [sys.executable, "-P", "-m", "kgpop.inference.worker"]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    def __init__(self) -> None:
        self._all: list[Popen[bytes]] = []
        self._idle: list[Popen[bytes]] = []
        self._lock = Lock()
        self._closed = False

    def warm(self, count: int) -> None:
        """Start children ahead of need: loading CBC takes longer than most problems do."""
        self._idle += [self._start() for _ in range(min(count, CORES) - len(self._all))]

    def _start(self) -> Popen[bytes]:
        # In a session of its own a child does not see Ctrl-C; the parent ends it.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        child = Popen(COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment, start_new_session=True)
        self._all.append(child)
        return child

    def solve(self, problem: Problem, deadline: float) -> Solution | None:
        """The child's answer, or None if it crashed or was still busy at the deadline."""
        seconds = deadline - time.time()
        with self._lock:
            if self._closed or seconds <= 0:
                return None
            child = self._idle.pop() if self._idle else self._start()
        assert child.stdin and child.stdout
        watchdog = Timer(seconds, child.kill)
        watchdog.start()
        try:
            # CBC looks at the clock only now and then, so it is told to stop early.
            pickle.dump((problem, deadline - 0.15 * seconds), child.stdin)
            child.stdin.flush()
            solution: Solution = pickle.load(child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            child.kill()
            return None
        finally:
            watchdog.cancel()
        self._idle.append(child)
        return solution

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._all:
            child.kill()
            with suppress(OSError), child:
                pass


@cache
def _resident_crew() -> Crew:
    return Crew()


def solve_anywhere(problem: Problem, deadline: float) -> Solution | None:
    """The task for another executor's worker. Its children end when that worker does."""
    return _resident_crew().solve(problem, deadline)
