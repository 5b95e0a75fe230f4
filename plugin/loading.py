"""`load`: stream dumps into an Oxigraph store."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

import pyoxigraph as ox

from kgpop.connection import Connection, GraphInput
from kgpop.errors import InputError
from kgpop.loaders.dump_files import read_dump
from kgpop.loaders.dumps import DumpLog
from kgpop.progress import Progress, silent
from kgpop.shapes.terms import iri
from kgpop.sparql.embedded import open_store, reporting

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
    there instead. `base` is the namespace for the names in a plain table.
    """
    connection = Connection.to(graph)
    into = ox.NamedNode(iri(connection.graph, "--graph")[1:-1]) if connection.graph else None
    base = base and iri(base, "--base")[1:-1]
    logs: dict[int, DumpLog] = {}

    def batches(dump: Dump) -> Iterator[list[ox.Quad]]:
        size = Path(dump).stat().st_size if Path(dump).is_file() else None

        def on_batch(log: DumpLog) -> None:
            logs[id(log)] = log
            progress(f"load {log.source.name}", log.source.tell(), size)

        for batch in read_dump(dump, on_batch, format=format, base=base, strict=strict, on_skip=on_skip):
            yield ([ox.Quad(quad.subject, quad.predicate, quad.object, into) for quad in batch] if into else batch)

    def count(kind: str) -> int:
        return sum(getattr(log, kind) for log in logs.values())

    files = [dumps] if isinstance(dumps, str | PathLike) else list(dumps)
    _extend(connection, chain.from_iterable(chain.from_iterable(map(batches, files))), lambda: count("loaded"))
    return Loaded(count("loaded"), count("repaired"), count("skipped"))


def _extend(connection: Connection, quads: Iterator[ox.Quad], loaded: Callable[[], int]) -> None:
    """One bulk load: Oxigraph commits it only once the last quad has come."""
    if isinstance(connection.location, ox.Store):
        # A store in memory would keep the quads that came before a failure.
        connection.location.extend(quads)
        return
    path = connection.path
    if path is None or connection.is_file:
        raise InputError("load needs an Oxigraph folder as GRAPH, before the dumps; it can be a new one")
    existed = path.exists()
    with reporting(str(path)):
        if existed and any(path.iterdir()):
            _fill(open_store(path, writable=True), quads, loaded)
            return
        path.mkdir(parents=True, exist_ok=True)
        try:
            _fill(ox.Store(path), quads, loaded)
        except BaseException:
            shutil.rmtree(path)
            if existed:
                path.mkdir()
            raise


def _fill(store: ox.Store, quads: Iterator[ox.Quad], loaded: Callable[[], int]) -> None:
    try:
        store.bulk_extend(quads)
        if loaded() >= COMPACT_FROM:
            store.optimize()
    finally:
        del store  # a traceback that is kept must not hold the lock
