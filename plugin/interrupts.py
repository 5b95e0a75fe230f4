"""Ctrl-C around a commit, which cannot be stopped once it has begun. Every layer may import this module."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class _Held:
    outcome: str = ""
    is_pending: bool = False


_scope = threading.local()


@contextmanager
def finishing(*, reraise: bool = True) -> Iterator[None]:
    """The reach of `commit_begins`. A Ctrl-C that was held back is raised at the end of the outermost one."""
    if hasattr(_scope, "held"):
        yield
        return
    held = _scope.held = _Held()
    try:
        yield
    finally:
        del _scope.held
        if held.outcome:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if held.is_pending and reraise:
        raise KeyboardInterrupt(f"too late: {held.outcome}")


def commit_begins(outcome: str) -> None:
    """Hold Ctrl-C back from here on, so that the caller learns of the outcome."""
    held = getattr(_scope, "held", None)
    is_main = threading.current_thread() is threading.main_thread()
    if held and is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        held.outcome = outcome
        signal.signal(signal.SIGINT, lambda *_: setattr(held, "is_pending", True))
