"""`undo`: list runs, and take one back."""

from contextlib import closing
from dataclasses import dataclass

from kgpop.connection import Connection, GraphInput
from kgpop.errors import InputError
from kgpop.sparql import runs as records
from kgpop.sparql.runs import Run as Run


@dataclass(frozen=True)
class Undone:
    run: str
    removed: int


def runs(graph: GraphInput) -> list[Run]:
    """The runs that wrote to the store, the oldest first."""
    return records.list_runs(Connection.to(graph).open())


def undo(graph: GraphInput, run: str) -> Undone:
    """Remove the triples that a run added, and its record."""
    with closing(Connection.to(graph).open(writable=True)) as opened:
        for recorded in records.list_runs(opened):
            if run == recorded.id:
                return Undone(run, records.undo(opened, recorded))
    raise InputError(f"{opened.name} has no run {run}; `kgpop undo GRAPH` lists the runs")
