"""A graph in rdflib. Queries run on a copy in Oxigraph, which is far faster, and writes go to both."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl
import pyoxigraph as ox
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

from kgpop.errors import StoreError
from kgpop.shapes.rdflib_terms import from_rdflib, triples_to_rdflib
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.embedded import EmbeddedGraph


class RdflibGraph(EmbeddedGraph):
    def __init__(self, graph: rdflib.Graph, source: str | None, target: str | None) -> None:
        is_dataset = isinstance(graph, rdflib.Dataset)
        if not (source or is_dataset) and isinstance(graph.identifier, rdflib.URIRef):
            source = str(from_rdflib(graph.identifier))
        super().__init__(ox.Store(), "the rdflib graph", source, target)
        self._backing = graph.store
        self._default = rdflib.Graph(graph.store, DATASET_DEFAULT_GRAPH_ID) if is_dataset else graph
        self.store.extend(self._quads(union=is_dataset and graph.default_union))

    def _quads(self, *, union: bool) -> Iterator[ox.Quad]:
        contexts: list[tuple[rdflib.Graph, ox.NamedNode | None]] = [(self._default, None)]
        for context in self._backing.contexts() if self._backing.context_aware else ():
            name = from_rdflib(context.identifier)
            if isinstance(name, ox.NamedNode) and context.identifier != DATASET_DEFAULT_GRAPH_ID:
                contexts.append((context, name))
            if union and str(name) not in OWN:
                contexts.append((context, None))
        for context, graph in contexts:
            for triple in context:
                yield ox.Quad(*map(from_rdflib, triple), graph)  # type: ignore[arg-type, call-arg]

    @cached_property
    def has_triple_terms(self) -> bool:
        return False

    def insert(self, quads: pl.DataFrame) -> None:
        if not self._backing.context_aware:
            raise StoreError("the rdflib graph's store has no named graphs, so it cannot record a run")
        super().insert(quads)
        for (graph,), part in quads.group_by("graph", maintain_order=True):
            context = self._context(graph)
            context.addN((*triple, context) for triple in triples_to_rdflib(part))

    def delete(self, quads: pl.DataFrame) -> None:
        super().delete(quads)
        for (graph,), part in quads.group_by("graph"):
            for triple in triples_to_rdflib(part):
                self._context(graph).remove(triple)

    def drop(self, graph: str) -> None:
        super().drop(graph)
        self._context(graph).remove((None, None, None))
        if self._backing.graph_aware:
            self._backing.remove_graph(self._context(graph))

    def _context(self, graph: str | None) -> rdflib.Graph:
        return rdflib.Graph(self._backing, rdflib.URIRef(graph[1:-1])) if graph else self._default
