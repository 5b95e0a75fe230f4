"""The rdflib plugin: `Graph(store="kgpop")` reads through to a graph, and gates what is added to it."""

from collections.abc import Generator, Iterator
from typing import Any

import polars as pl
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.store import VALID_STORE, Store
from rdflib.term import Node

from kgpop.connection import Connection, GraphInput
from kgpop.decisions.population import Population
from kgpop.errors import InputError
from kgpop.gate import Gate
from kgpop.shapes.rdflib_terms import from_rdflib, triples_to_rdflib
from kgpop.shapes.terms import TRIPLE, iri_as_spelled
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.blank_nodes import HAS_BLANK_NODE, blank_triples
from kgpop.verbs.populate import pass_through

Triple = tuple[Node, Node, Node]
_GATE_OPTIONS = ("shapes", "ledger", "only_shapes", "preset", "model", "verify", "executor")


class GatedStore(SimpleMemory):
    """Added triples wait as candidates, unseen by reads, until `commit()` populates the graph with them.

    Every context shows the same graph, the gate's. SimpleMemory is the base only for its prefix bindings.
    """

    context_aware = graph_aware = transaction_aware = True

    def __init__(self, configuration: GraphInput | None = None, identifier: Node | None = None, **options: Any) -> None:
        super().__init__()
        self.options = options
        """Keyword arguments for `kgpop.populate`."""
        self.result: Population | None = None
        """Of the last commit."""
        self._candidates: list[tuple[Any, ...]] = []
        self._gate: Gate | None = None
        self._gate_options: dict[str, Any] = {}
        self._blank_triples: pl.DataFrame | None = None
        if configuration is not None:
            self.open(configuration)

    def open(self, configuration: Any, create: bool = False) -> int:
        self.close()
        self._gate = Gate(configuration, prepare=False)
        return VALID_STORE

    def close(self, commit_pending_transaction: bool = False) -> None:
        if commit_pending_transaction:
            self.commit()
        self.rollback()
        if self._gate:
            self._gate.close()
        self._gate, self._gate_options, self._blank_triples = None, {}, None

    @property
    def gate(self) -> Gate:
        if self._gate is None:
            raise InputError("the graph is not open; call graph.open(GRAPH) first")
        return self._gate

    @property
    def connection(self) -> Connection:
        return self.gate.connection

    def propose(
        self,
        triple: Triple,
        confidence: float | None = None,
        source: Node | str | None = None,
        text: str | None = None,
        extractor: str | None = None,
    ) -> None:
        """Add a candidate, with what is known of its statement."""
        self._candidates.append((*triple, confidence, source, text, extractor))

    def add(self, triple: Triple, context: rdflib.Graph | None = None, quoted: bool = False) -> None:
        self.propose(triple)

    def remove(self, triple_pattern: Any, context: rdflib.Graph | None = None) -> None:
        raise InputError("kgpop only adds to a graph; rollback() drops candidates, and kgpop.undo a run")

    def commit(self) -> None:
        """Populate. After an error the candidates are still held."""
        if not self._candidates:
            return
        options = dict(self.options)
        gate_options = {name: options.pop(name) for name in _GATE_OPTIONS if name in options}
        if gate_options.keys() != self._gate_options.keys() or any(
            value is not self._gate_options[name] for name, value in gate_options.items()
        ):
            old, self._gate = self.gate, Gate(self.connection, **gate_options, prepare=False)
            self._gate_options = gate_options
            old.close()
        self.result = pass_through(self.gate, self._candidates, **options)
        self.rollback()

    def rollback(self) -> None:
        self._candidates = []

    def triples(
        self, triple_pattern: Any, context: rdflib.Graph | None = None
    ) -> Iterator[tuple[Triple, Iterator[Any]]]:
        given = {name: self._term(node) for name, node in zip(TRIPLE, triple_pattern, strict=True) if node is not None}
        self.gate.catch_up()
        found = self._matches(given).filter(~pl.col("subject").str.starts_with(f"<{OWN.base}"))
        return ((triple, self.contexts()) for triple in triples_to_rdflib(self.gate.graph.as_written(found)))

    def _term(self, node: Node) -> str:
        if isinstance(node, rdflib.URIRef) and self.gate.graph.is_remote:
            return iri_as_spelled(node)
        return str(from_rdflib(node))

    def _matches(self, given: dict[str, str]) -> pl.DataFrame:
        graph = self.gate.graph
        if not graph.is_remote:
            return graph.match(given)
        if any(term.startswith("_:") for term in given.values()):
            return self._blank().filter(**given)
        found = graph.match(given)
        if found.filter(HAS_BLANK_NODE).is_empty():
            return found
        return pl.concat([found.filter(~HAS_BLANK_NODE), self._blank().filter(True, **given)])

    def _blank(self) -> pl.DataFrame:
        """An endpoint's blank nodes are fetched all at once, so that each keeps its label while the graph is open."""
        if self._blank_triples is None:
            self._blank_triples = blank_triples(self.gate.graph, None)
        return self._blank_triples

    def __len__(self, context: rdflib.Graph | None = None) -> int:
        self.gate.catch_up()
        return int(self.gate.graph.select("triple_count").item())

    def contexts(self, triple: Triple | None = None) -> Generator[rdflib.Graph, None, None]:
        if triple is None or next(self.triples(triple), None):
            yield rdflib.Graph(self, DATASET_DEFAULT_GRAPH_ID, bind_namespaces="none")

    def add_graph(self, graph: rdflib.Graph) -> None:
        pass

    def remove_graph(self, graph: rdflib.Graph) -> None:
        self.remove(None)

    query = Store.query
