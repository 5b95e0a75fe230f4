"""The rdflib plugin: `Graph(store="kgpop")` reads through to a graph, and gates what is added to it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl
import rdflib
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.store import VALID_STORE, Store
from rdflib.term import Node

from kgpop.connection import Connection, GraphInput
from kgpop.errors import InputError
from kgpop.populating import populate
from kgpop.population.result import Population
from kgpop.shapes.rdflib_terms import from_rdflib, triples_to_rdflib
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.graph import Graph

Triple = tuple[Node, Node, Node]


class GatedStore(SimpleMemory):
    """Added triples wait as candidates, unseen by reads, until `commit()` populates the graph with them.

    SimpleMemory is the base only for its prefix bindings.
    """

    transaction_aware = True

    def __init__(self, configuration: GraphInput | None = None, identifier: Node | None = None, **options: Any) -> None:
        super().__init__()
        self.options = options
        """Keyword arguments for `kgpop.populate`."""
        self.result: Population | None = None
        """Of the last commit."""
        self._candidates: list[tuple[Any, ...]] = []
        self._connection = None if configuration is None else Connection.to(configuration)

    def open(self, configuration: Any, create: bool = False) -> int:
        self.close()
        self._connection = Connection.to(configuration)
        self._graph  # noqa: B018  (a wrong path should fail here, not at the first read)
        return VALID_STORE

    def close(self, commit_pending_transaction: bool = False) -> None:
        if commit_pending_transaction:
            self.commit()
        self.rollback()
        vars(self).pop("_graph", None)
        self._connection = None

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            raise InputError("the graph is not open; call graph.open(GRAPH) first")
        return self._connection

    @cached_property
    def _graph(self) -> Graph:
        return self.connection.open()

    def propose(self, triple: Triple, confidence: float | None = None, source: Node | str | None = None) -> None:
        """Add a candidate with its confidence and source."""
        self._candidates.append((*triple, confidence, source))

    def add(self, triple: Triple, context: rdflib.Graph | None = None, quoted: bool = False) -> None:
        self.propose(triple)

    def remove(self, triple_pattern: Any, context: rdflib.Graph | None = None) -> None:
        raise InputError("kgpop only adds to a graph; rollback() drops candidates, and kgpop.undo a run")

    def commit(self) -> None:
        """Populate. After an error the candidates are still held."""
        if self._candidates:
            self.result = populate(self.connection, self._candidates, **self.options)
            self.rollback()
            vars(self).pop("_graph", None)  # a store that is open for reading does not see later writes

    def rollback(self) -> None:
        self._candidates = []

    def _matches(self, pattern: Any) -> pl.DataFrame:
        given = {name: str(from_rdflib(node)) for name, node in zip(TRIPLE, pattern, strict=True) if node is not None}
        return self._graph.match(given).filter(~pl.col("subject").str.starts_with(f"<{OWN.base}"))

    def triples(
        self, triple_pattern: Any, context: rdflib.Graph | None = None
    ) -> Iterator[tuple[Triple, Iterator[Any]]]:
        return ((triple, iter(())) for triple in triples_to_rdflib(self._matches(triple_pattern)))

    def __len__(self, context: rdflib.Graph | None = None) -> int:
        return int(self._graph.select("triple_count").item())

    query = Store.query
