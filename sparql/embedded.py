"""A graph in Oxigraph, in this process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import IO, TypeVar

import polars as pl
import pyoxigraph as ox

from kgpop.errors import InputError, StoreError
from kgpop.shapes.columns import SHORT
from kgpop.shapes.terms import TRIPLE, frame, nodes, quads_of, spell
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.graph import Graph
from kgpop.sparql.templates import NAMED_GRAPHS

# Threads may reach one store through different objects, so they share one lock.
_WRITING = RLock()
T = TypeVar("T")


class EmbeddedGraph(Graph):
    values_batch = 4_000
    dialect = ("embedded",)

    def __init__(self, store: ox.Store | None, name: str, source: str | None, target: str | None) -> None:
        super().__init__(name, source, target)
        self._store = store

    @property
    def store(self) -> ox.Store:
        assert self._store is not None
        return self._store

    def rows(self, query: str) -> pl.DataFrame:
        with reporting(self.name):
            header, _, table = self._table(query).partition(b"\n")
        names = tuple(header.decode().replace("?", "").split("\t"))
        if len(table) < 100 * SHORT:
            lines = table.decode().split("\n")[:-1]
            return frame((tuple(cell or None for cell in line.split("\t")) for line in lines), names)
        return pl.read_csv(
            table, has_header=False, separator="\t", quote_char=None, schema=dict.fromkeys(names, pl.String)
        )

    def scan(self, query: str, file: IO[bytes] | None = None) -> pl.LazyFrame:
        """An answer as it comes. One of any size can go by way of a file."""
        with reporting(self.name):
            text = self._table(query, file)
            if file:
                file.seek(0)
        table = pl.scan_csv(file or text, separator="\t", quote_char=None, infer_schema=False)
        return table.rename(lambda name: name.removeprefix("?"))

    def _table(self, query: str, file: IO[bytes] | None = None) -> bytes:
        solutions = self.store.query(query)
        assert isinstance(solutions, ox.QuerySolutions)
        return solutions.serialize(file, ox.QueryResultsFormat.TSV) or b""

    def pass_through(self, query: str, accept: str, graphs: Sequence[str]) -> tuple[bytes, str]:
        try:
            with reporting(self.name):
                answer = self.store.query(query, default_graph=[*map(ox.NamedNode, graphs)] or self._read_graphs())
                if isinstance(answer, ox.QueryTriples):
                    syntax = _accepted(accept, ox.RdfFormat.from_media_type) or ox.RdfFormat.TURTLE
                    return answer.serialize(format=syntax) or b"", syntax.media_type
                form = _accepted(accept, ox.QueryResultsFormat.from_media_type) or ox.QueryResultsFormat.JSON
                return answer.serialize(format=form) or b"", form.media_type
        except (SyntaxError, ValueError) as error:
            raise InputError(f"the query is not valid SPARQL: {error}") from None

    def _read_graphs(self) -> list[ox.NamedNode | ox.BlankNode | ox.DefaultGraph]:
        if NAMED_GRAPHS in self.scope:
            return [ox.DefaultGraph(), *(name for name in self.store.named_graphs() if str(name) not in OWN)]
        return [ox.NamedNode(name[1:-1]) if name else ox.DefaultGraph() for name in self.scope]

    def match(self, given: dict[str, str]) -> pl.DataFrame:
        """Straight from the indexes, which also know blank nodes."""
        named = dict(zip(given, nodes(given.values()), strict=True))
        if isinstance(named.get("subject"), ox.Literal) or ("predicate" in given and given["predicate"][0] != "<"):
            return frame([])
        graphs = [
            ox.NamedNode(name[1:-1]) if name else ox.DefaultGraph() for name in self.scope if name != NAMED_GRAPHS
        ]
        found = (
            quad
            for graph in ([None] if NAMED_GRAPHS in self.scope else graphs)
            for quad in self.store.quads_for_pattern(*map(named.get, TRIPLE), graph)  # type: ignore[arg-type, call-arg]
            if str(quad.graph_name) not in OWN
        )
        return frame(dict.fromkeys(tuple(map(spell, quad.triple)) for quad in found))

    def insert(self, quads: pl.DataFrame) -> None:
        with reporting(self.name):
            self.store.extend(quads_of(quads))

    def update(self, text: str) -> None:
        with reporting(self.name):
            self.store.update(text)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with _WRITING:
            yield


def _accepted(accept: str, format_of: Callable[[str], T | None]) -> T | None:
    return next(filter(None, (format_of(part.partition(";")[0].strip()) for part in accept.split(","))), None)


@contextmanager
def reporting(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        if "lock" in str(error).lower().replace("block", ""):
            raise StoreError(f"{name} is locked: another program has it open for writing") from None
        raise StoreError(f"{name}: the store failed: {error}") from None
