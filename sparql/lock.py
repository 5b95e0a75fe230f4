"""A lock on an endpoint, made of plain SPARQL, so that two runs never write at once.

A run holds the lock while its ticket, a small named graph, is the only one. It adds a beat to the ticket every
few seconds, and a ticket that stops beating is taken away. No clocks are compared.
"""

import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from kgpop.errors import StoreError
from kgpop.shapes.terms import digest
from kgpop.shapes.vocabulary import KGP, OWN
from kgpop.sparql.graph import Graph

BEAT_SECONDS = 3.0
SILENT_BEATS = 7
"""A ticket that misses so many beats is a dead run's."""
_POLL_SECONDS = 0.3


class EndpointLock:
    def __init__(self, graph: Graph, update: Callable[[str], None], patience: float) -> None:
        self._graph, self._update, self._patience = graph, update, patience
        self._ticket: str | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        if self._ticket:
            yield
            return
        if not self._graph.has_named_graphs:
            raise StoreError(
                f"{self._graph.name} has no named graphs, so it cannot record a run; use --dry-run -o FILE"
            )
        ticket, done = OWN[f"lock:{_this_machine()}:{os.getpid()}:{uuid.uuid4().hex[:12]}"], threading.Event()
        try:
            self._acquire(ticket)
            self._ticket = ticket
            threading.Thread(target=self._beat, args=(ticket, done), daemon=True).start()
            yield
        finally:
            done.set()
            self._ticket = None
            with suppress(StoreError):  # then it expires
                self._drop(ticket)

    def confirm(self) -> None:
        """A run that stood still for too long, as on a sleeping laptop, must not go on writing."""
        if self._ticket and self._ticket not in self._tickets():
            raise StoreError(f"{self._graph.name}: this run stalled, and another took its lock")

    def _acquire(self, ticket: str) -> None:
        silent_since: dict[tuple[str, int], float] = {}
        deadline = time.monotonic() + max(self._patience, 2 * SILENT_BEATS * BEAT_SECONDS)
        while time.monotonic() < deadline:
            if not (others := self._tickets()):
                self._update(f"INSERT DATA {{ GRAPH {ticket} {{ {ticket} {KGP.beat} 0 }} }}")
                if ticket not in (tickets := self._tickets()):
                    raise StoreError(f"{self._graph.name} took an update but does not show it; check --update-url")
                if len(tickets) == 1:
                    return
                self._drop(ticket)
            for other, beats in others.items():
                silence = time.monotonic() - silent_since.setdefault((other, beats), time.monotonic())
                if silence > SILENT_BEATS * BEAT_SECONDS or _has_died_here(other):
                    self._drop(other)
            time.sleep(random.uniform(0, _POLL_SECONDS))
        raise StoreError(f"{self._graph.name} is locked: another run is still writing to it; try again later")

    def _tickets(self) -> dict[str, int]:
        return dict(self._graph.select("lock_tickets").select("ticket", "n").rows())

    def _beat(self, ticket: str, done: threading.Event) -> None:
        for beat in count(1):
            if done.wait(BEAT_SECONDS):
                return
            new, first = (f"GRAPH {ticket} {{ {ticket} {KGP.beat} {value} }}" for value in (beat, "?any"))
            with suppress(StoreError):
                self._update(f"INSERT {{ {new} }} WHERE {{ {first} }}")

    def _drop(self, ticket: str) -> None:
        self._update(f"DROP SILENT GRAPH {ticket}")


def _this_machine() -> str:
    """The same for processes that can see each other's ids."""
    namespace = os.stat("/proc/self/ns/pid").st_ino if os.path.exists("/proc/self/ns/pid") else ""
    return digest(f"{socket.gethostname()} {namespace}", 12)


def _has_died_here(ticket: str) -> bool:
    machine, _, rest = ticket.removeprefix(f"<{OWN.base}lock:").partition(":")
    if os.name != "posix" or machine != _this_machine():
        return False
    try:
        os.kill(int(rest.partition(":")[0]), 0)  # signal 0 only asks whether the process exists
    except (OSError, ValueError) as error:
        return isinstance(error, ProcessLookupError)
    return False
