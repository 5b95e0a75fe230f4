"""How a long call tells its caller where it is."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int | None], None]
"""Called with the name of a step, the work done in it, and its total work where that is known."""


def silent(step: str, done: int, total: int | None) -> None:
    pass


class Stopwatch:
    """Reports each step as it starts, and adds up the seconds that it takes less those of steps inside it."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, step: str) -> Iterator[None]:
        self.progress(step, 0, None)
        start, counted = time.perf_counter(), sum(self.seconds.values())
        yield
        inside = sum(self.seconds.values()) - counted
        self.seconds[step] += time.perf_counter() - start - inside
