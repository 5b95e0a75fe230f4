"""`undo`: list runs, and take one back."""

from contextlib import closing

from kgpop.connection import Connection, GraphInput
from kgpop.errors import InputError
from kgpop.files import FilePath
from kgpop.interrupts import commit_begins, finishing
from kgpop.memory.ledger import Ledger
from kgpop.sparql.graph import Graph
from kgpop.sparql.runs.records import Run, list_runs
from kgpop.sparql.runs.undoing import Undone, undo_run


def runs(graph: GraphInput) -> list[Run]:
    """The runs that wrote to the store, the oldest first."""
    with closing(Connection.to(graph).open()) as opened:
        return list_runs(opened)


def undo(graph: GraphInput, run: str, *, ledger: FilePath | None = None) -> Undone:
    """Remove the triples that only this run stands behind, and its record. What it retracted comes back."""
    connection = Connection.to(graph)
    connection.require_writable()
    if memory := Ledger(path) if (path := connection.ledger_path(ledger)) else None:
        memory.check()
    with finishing(), closing(connection.open()) as opened, opened.writable():
        _find(opened, run)  # a mistyped id should not have to wait for the lock
        try:
            with opened.locked():
                if not opened.write_batch:
                    commit_begins(f"run {run} was undone")
                undone = undo_run(opened, _find(opened, run))
                commit_begins(f"run {run} was undone")
                if memory:
                    memory.forget(run)
                return undone
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"Run {run} may be undone in part: repeat the command") from None


def _find(graph: Graph, name: str) -> Run:
    for run in list_runs(graph):
        if run.id == name:
            return run
    raise InputError(f"{graph.name} has no run {name}; `kgpop undo GRAPH` lists the runs")
