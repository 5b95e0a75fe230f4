"""From what a user calls GRAPH to an open graph."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import pyoxigraph as ox

from kgpop.errors import InputError
from kgpop.shapes.terms import iri
from kgpop.sparql.embedded import EmbeddedGraph, open_store
from kgpop.sparql.graph import Graph

if TYPE_CHECKING:
    import rdflib

Location: TypeAlias = Union[str, PathLike[str], ox.Store, "rdflib.Graph"]


@dataclass(frozen=True, repr=False)  # a URL may hold a password
class Connection:
    """A graph with options. Where the defaults do, every verb also takes the bare location."""

    location: Location
    """An Oxigraph folder, an endpoint URL, an RDF file, a `pyoxigraph.Store` or an `rdflib.Graph`."""
    graph: str | None = None
    """The named graph to read and write, in place of the default graph."""
    write_graph: str | None = None
    """Another named graph for accepted triples. It is read together with `graph`."""
    update_url: str | None = None
    timeout: float = 120
    """Seconds to wait for an endpoint's answer."""

    @classmethod
    def to(cls, graph: "GraphInput") -> "Connection":
        return graph if isinstance(graph, Connection) else cls(graph)

    @property
    def is_endpoint(self) -> bool:
        return isinstance(self.location, str) and bool(re.match(r"(?i)[a-z][a-z0-9+.-]+://", self.location))

    @property
    def path(self) -> Path | None:
        local = isinstance(self.location, str | PathLike) and not self.is_endpoint
        return Path(self.location) if local else None  # type: ignore[arg-type]

    @property
    def is_file(self) -> bool:
        return self.path is not None and self.path.is_file()

    def open(self, *, writable: bool = False) -> Graph:
        source = iri(self.graph, "--graph") if self.graph else None
        target = iri(self.write_graph, "--write-graph") if self.write_graph else None
        if self.is_endpoint:
            from kgpop.sparql.endpoint import EndpointGraph

            return EndpointGraph(str(self.location), self.update_url, self.timeout, source, target)
        if self.update_url:
            raise InputError("--update-url goes with an endpoint, and GRAPH is not one")
        if isinstance(self.location, ox.Store):
            return EmbeddedGraph(self.location, "the store", source, target)
        if self.path is None:
            from kgpop.sparql.rdflib_graph import RdflibGraph

            return RdflibGraph(self.location, source, target)  # type: ignore[arg-type]
        return EmbeddedGraph(self._store(self.path, writable), str(self.path), source, target)

    def _store(self, path: Path, writable: bool) -> ox.Store:
        if not path.exists():
            raise InputError(f"{path}: there is no such store or file; `kgpop load` creates a store")
        if path.is_dir():
            return open_store(path, writable=writable)
        if writable:
            raise InputError(f"{path} is a file, which kgpop never rewrites; give -o or --dry-run, or load it")
        from kgpop.loaders.dump_files import read_dump

        store = ox.Store()
        # A graph that lacks some of its lines would give wrong clues, so only repairs are let through.
        store.bulk_extend(quad for batch in read_dump(path, on_skip=_refuse) for quad in batch)
        return store


GraphInput: TypeAlias = Union[Connection, Location]  # noqa: UP007


def _refuse(message: str) -> None:
    raise InputError(f"{message} (`kgpop load` skips bad lines)")


def has_triples(graph: Graph) -> bool:
    """False for an empty store. An empty graph in a store that has others is the wrong one: an error."""
    if len(graph.select("any_triple")):
        return True
    which = f"the graph {graph.scope[0]}" if graph.scope[0] else "the default graph"
    if names := ", ".join(graph.select("named_graphs")["graph"].sort()):
        raise InputError(f"{graph.name}: {which} is empty; choose one of {names} with --graph")
    if len(graph.on(None).select("any_triple")):
        raise InputError(f"{graph.name}: {which} is empty; leave out --graph to use the default graph")
    return False


def require_triples(graph: Graph) -> None:
    if not has_triples(graph):
        raise InputError(f"{graph.name}: the graph is empty; load a dump first")
