"""A graph in Oxigraph, in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from kgpop.errors import InputError, StoreError
from kgpop.shapes.terms import TRIPLE, document, frame, nodes, spell
from kgpop.sparql.graph import Graph
from kgpop.sparql.templates import update


class EmbeddedGraph(Graph):
    values_batch = 10_000
    dialect = ("embedded",)

    def __init__(self, store: ox.Store, name: str, source: str | None, target: str | None) -> None:
        super().__init__(name, source, target)
        self.store = store

    def close(self) -> None:
        del self.store

    def _rows(self, query: str) -> pl.DataFrame:
        with reporting(self.name):
            table = self._table(query)
        return pl.read_csv(table, separator="\t", quote_char=None, infer_schema=False).rename(lambda v: v[1:])

    def _table(self, query: str) -> bytes:
        solutions = self.store.query(query)
        assert isinstance(solutions, ox.QuerySolutions)
        return solutions.serialize(format=ox.QueryResultsFormat.TSV) or b""

    def match(self, given: dict[str, str]) -> pl.DataFrame:
        """Straight from the indexes, which also know blank nodes."""
        named = dict(zip(given, nodes(given.values()), strict=True))
        graphs = [ox.NamedNode(name[1:-1]) if name else ox.DefaultGraph() for name in self.scope]
        if isinstance(named.get("subject"), ox.Literal) or ("predicate" in given and given["predicate"][0] != "<"):
            return frame([])
        found = (self.store.quads_for_pattern(*map(named.get, TRIPLE), graph) for graph in graphs)  # type: ignore[arg-type, call-arg]
        return frame(dict.fromkeys(tuple(map(spell, quad.triple)) for quads in found for quad in quads))

    def insert(self, quads: pl.DataFrame) -> None:
        with reporting(self.name):
            self.store.extend(ox.parse(document(quads), ox.RdfFormat.N_QUADS))

    def delete(self, quads: pl.DataFrame) -> None:
        with reporting(self.name):
            self.store.update(update("DELETE", quads))

    def drop(self, graph: str) -> None:
        with reporting(self.name):
            self.store.remove_graph(ox.NamedNode(graph[1:-1]))


@contextmanager
def reporting(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        if "lock" in str(error).lower().replace("block", ""):
            raise StoreError(f"{name} is locked: another program has it open for writing") from None
        raise StoreError(f"{name}: the store failed: {error}") from None


def open_store(path: Path, *, writable: bool) -> ox.Store:
    """Open a store that exists."""
    if not (path / "CURRENT").is_file():
        raise InputError(f"{path} is not an Oxigraph store; `kgpop load` creates one in a new folder")
    with reporting(str(path)):
        # Opening an old store for writing would upgrade it for good; a read-only open refuses it.
        store = ox.Store.read_only(str(path))
        return ox.Store(path) if writable else store
