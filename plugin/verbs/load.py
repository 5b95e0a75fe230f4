"""`load`: stream dumps into an Oxigraph store."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from os.path import getsize, isfile

import pyoxigraph as ox

from kgpop.connection import Connection, GraphInput
from kgpop.errors import InputError
from kgpop.interrupts import commit_begins, finishing
from kgpop.loaders.dump_files import read_dump
from kgpop.loaders.dumps import DumpLog
from kgpop.progress import Progress, silent
from kgpop.shapes.terms import iri
from kgpop.sparql.embedded import reporting
from kgpop.sparql.folder import FolderGraph
from kgpop.sparql.graph import Graph
from kgpop.sparql.runs.restating import with_releases

Dump = str | PathLike[str]
# A larger load leaves so many overlapping files that each later look-up is several times slower.
COMPACT_FROM = 5_000_000


@dataclass(frozen=True)
class Loaded:
    loaded: int
    """Triples read, repaired ones included. One that a dump repeats counts each time."""
    repaired: int
    skipped: int


def load(
    graph: GraphInput,
    dumps: Dump | Iterable[Dump],
    *,
    format: str | None = None,
    base: str | None = None,
    strict: bool = False,
    on_skip: Callable[[str], None] = lambda message: None,
    progress: Progress = silent,
) -> Loaded:
    """Load dumps into a store, which is created if need be. After a failure the store is as it was.

    A bad line is repaired or skipped, and `on_skip` gets its file, number and cause; `strict` stops
    there instead. `base` is what relative IRIs resolve against, and the namespace for the names in a plain table.
    """
    connection = Connection.to(graph)
    into = ox.NamedNode(iri(connection.graph, "--graph")[1:-1]) if connection.graph else None
    base = base and iri(base, "--base")[1:-1]
    logs: dict[int, DumpLog] = {}

    def batches(dump: Dump) -> Iterator[list[ox.Quad]]:
        size = getsize(dump) if isfile(dump) else None

        def on_batch(log: DumpLog) -> None:
            logs[id(log)] = log
            progress(f"load {log.source.name}", log.source.tell(), size)

        for batch in read_dump(dump, on_batch, format=format, base=base, strict=strict, on_skip=on_skip):
            yield ([ox.Quad(quad.subject, quad.predicate, quad.object, into) for quad in batch] if into else batch)

    def count(kind: str) -> int:
        return sum(getattr(log, kind) for log in logs.values())

    files = [dumps] if isinstance(dumps, str | PathLike) else list(dumps)
    stream = chain.from_iterable(map(batches, files))
    with finishing():
        if isinstance(store := connection.location, ox.Store):
            # Its bulk loader would keep the quads that came before a failure.
            with (opened := connection.open()).locked():
                store.extend(_quads(opened, stream))
        else:
            _fill(_folder(connection), stream, lambda: count("loaded"))
    return Loaded(count("loaded"), count("repaired"), count("skipped"))


def _folder(connection: Connection) -> FolderGraph:
    if connection.path is None or connection.is_file:
        raise InputError("load needs an Oxigraph folder as GRAPH, before the dumps; it can be a new one")
    return FolderGraph(connection.path, None, None)


def _fill(folder: FolderGraph, batches: Iterable[list[ox.Quad]], loaded: Callable[[], int]) -> None:
    """One bulk load: Oxigraph commits it only once the last quad has come."""
    with folder.loadable(), reporting(folder.name):
        folder.store.bulk_extend(_quads(folder, batches))
        if loaded() >= COMPACT_FROM:
            folder.store.optimize()


def _quads(graph: Graph, batches: Iterable[list[ox.Quad]]) -> Iterator[ox.Quad]:
    def all_batches() -> Iterator[list[ox.Quad]]:
        yield from with_releases(graph, batches)
        commit_begins("the dumps were loaded")

    return chain.from_iterable(all_batches())
