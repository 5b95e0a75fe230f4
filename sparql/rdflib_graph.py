"""A graph in rdflib. Queries run on a copy in Oxigraph, which is far faster, and writes go to both."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl
import pyoxigraph as ox
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.term import Node

from kgpop.errors import StoreError
from kgpop.shapes.rdflib_terms import from_rdflib, triples_to_rdflib
from kgpop.shapes.terms import document
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.copied import CopiedGraph


class RdflibGraph(CopiedGraph):
    def __init__(self, graph: rdflib.Graph, source: str | None, target: str | None) -> None:
        is_dataset = isinstance(graph, rdflib.ConjunctiveGraph)
        if not (source or is_dataset) and isinstance(graph.identifier, rdflib.URIRef):
            source = str(from_rdflib(graph.identifier))
        self._backing = graph.store
        self._default = rdflib.Graph(graph.store, DATASET_DEFAULT_GRAPH_ID) if is_dataset else graph
        # A plain graph is just itself, whatever else its store holds.
        self._chosen = None if is_dataset else {source, target}
        self._own_spellings: dict[Node, Node] = {}
        super().__init__(self._batches, self._contents, "the rdflib graph", source, target)

    def _contexts(self) -> Iterator[tuple[rdflib.Graph, ox.NamedNode | ox.BlankNode | None]]:
        yield self._default, None
        for context in self._backing.contexts() if self._backing.context_aware else ():
            name = from_rdflib(context.identifier)
            is_chosen = self._chosen is None or str(name) in self._chosen or str(name) in OWN
            if is_chosen and context.identifier != DATASET_DEFAULT_GRAPH_ID and not isinstance(name, ox.Literal):
                yield context, name

    def _batches(self) -> Iterator[list[ox.Quad]]:
        for context, name in self._contexts():
            yield [ox.Quad(*map(self._copied, triple), name) for triple in context]  # type: ignore[arg-type, call-arg]

    def _copied(self, node: Node) -> ox.NamedNode | ox.BlankNode | ox.Literal:
        """rdflib takes IRIs that Oxigraph does not. The copy has them escaped, and writes must undo that."""
        copy = from_rdflib(node)
        if isinstance(copy, ox.NamedNode) and copy.value != str(node):
            self._own_spellings[rdflib.URIRef(copy.value)] = node
        return copy

    def _contents(self, thorough: bool) -> object:
        return [sum(map(hash, context)) if thorough else len(context) for context, _ in self._contexts()]

    @cached_property
    def has_named_graphs(self) -> bool:
        return bool(self._backing.context_aware)

    @cached_property
    def has_triple_terms(self) -> bool:
        return False

    def obstacles(self, terms: pl.Series) -> dict[str, str]:
        directional = terms.filter(terms.str.contains(r'^".*--(ltr|rtl)$'))
        return dict.fromkeys(directional, "has a text direction, which rdflib cannot hold")

    def insert(self, quads: pl.DataFrame) -> None:
        if not self.has_named_graphs:
            raise StoreError("the rdflib graph's store has no named graphs, so it cannot record a run")
        super().insert(quads)
        for context, triples in self._by_context(quads):
            context.addN((*triple, context) for triple in triples)
        self._typed_lines += [line for line in document(quads).encode().split(b"\n") if b'"^^<' in line]
        self._remember()

    def delete(self, quads: pl.DataFrame) -> None:
        super().delete(quads)
        for context, triples in self._by_context(quads):
            for triple in triples:
                context.remove(triple)
        self._remember()

    def drop(self, graph: str) -> None:
        super().drop(graph)
        self._context(graph).remove((None, None, None))
        if self._backing.graph_aware:
            self._backing.remove_graph(self._context(graph))
        self._remember()

    def _by_context(self, quads: pl.DataFrame) -> Iterator[tuple[rdflib.Graph, list[tuple[Node, Node, Node]]]]:
        own = self._own_spellings.get
        for (graph,), part in quads.group_by("graph", maintain_order=True):
            yield self._context(graph), [(own(s, s), own(p, p), own(o, o)) for s, p, o in triples_to_rdflib(part)]

    def _context(self, graph: str | None) -> rdflib.Graph:
        return rdflib.Graph(self._backing, rdflib.URIRef(graph[1:-1])) if graph else self._default
