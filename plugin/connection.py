"""From what a user calls GRAPH to an open graph."""

import os
import re
from concurrent.futures import Executor
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import pyoxigraph as ox

from kgpop.errors import InputError
from kgpop.secrets import is_address, shown
from kgpop.shapes.terms import iri
from kgpop.sparql.copied import CopiedGraph
from kgpop.sparql.embedded import EmbeddedGraph
from kgpop.sparql.folder import FolderGraph
from kgpop.sparql.graph import Graph
from kgpop.sparql.templates import NAMED_GRAPHS
from kgpop.workers import Workers

if TYPE_CHECKING:
    import rdflib

LEDGER = "kgpop-ledger.sqlite"
Location: TypeAlias = Union[str, PathLike[str], ox.Store, "rdflib.Graph"]


@dataclass(frozen=True, repr=False)  # a URL may hold a password
class Connection:
    """A graph with options. Where the defaults do, every verb also takes the bare location."""

    location: Location
    """An Oxigraph folder, an endpoint URL, an RDF file, a `pyoxigraph.Store` or an `rdflib.Graph`."""
    graph: str | None = None
    """The one named graph to read and write. Without it all graphs are read, and the default graph is written."""
    write_graph: str | None = None
    """Another named graph for accepted triples. It is read too."""
    update_url: str | None = None
    timeout: float = 120
    """Seconds to wait for an endpoint's answer."""

    @classmethod
    def to(cls, graph: "GraphInput") -> "Connection":
        return graph if isinstance(graph, Connection) else cls(graph)

    @property
    def is_endpoint(self) -> bool:
        return isinstance(self.location, str) and bool(re.match(r"(?i)\s*[a-z][a-z0-9+.-]+://", self.location))

    @property
    def path(self) -> Path | None:
        if self.is_endpoint or not isinstance(self.location, str | PathLike):
            return None
        if is_address(str(self.location)) and not os.path.exists(self.location):
            raise InputError(f"{shown(self.location)}: an endpoint's URL starts with http:// or https://")
        return Path(self.location)

    @property
    def is_file(self) -> bool:
        return self.path is not None and os.path.isfile(self.path)

    def ledger_path(self, given: str | PathLike[str] | None) -> Path | None:
        """A store on disk has its own."""
        if given is not None:
            return Path(given)
        return self.path / LEDGER if self.path and os.path.isdir(self.path) else None

    def open(self, executor: Executor | None = None) -> Graph:
        graph = self._open()
        graph.workers = Workers(executor) if executor else None
        return graph

    def _open(self) -> Graph:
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
        if not os.path.exists(self.path):
            raise InputError(f"{self.path}: there is no such store or file; `kgpop load` creates a store")
        return (FolderGraph if self.path.is_dir() else _open_file)(self.path, source, target)

    def require_writable(self) -> None:
        if self.path and os.path.exists(self.path) and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, which kgpop never rewrites; give -o or --dry-run, or load it")


GraphInput: TypeAlias = Union[Connection, Location]  # noqa: UP007


def _open_file(path: Path, source: str | None, target: str | None) -> Graph:
    from kgpop.loaders.dump_files import read_dump

    def refuse(message: str) -> None:
        # A graph that lacks some of its lines would give wrong clues, so only repairs are let through.
        raise InputError(f"{message} (`kgpop load` skips bad lines)")

    def state(thorough: bool) -> object:
        return path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size)

    return CopiedGraph(lambda: read_dump(path, on_skip=refuse), state, str(path), source, target)


def has_triples(graph: Graph) -> bool:
    """False for an empty store. An empty graph in a store that has others is the wrong one: an error."""
    if len(graph.select("any_triple")):
        return True
    if graph.source and len(graph.on(None, NAMED_GRAPHS).select("any_triple")):
        names = [name for name in graph.select("named_graphs")["graph"].sort() if name != graph.source]
        others = f", or choose one of {', '.join(names)}" * bool(names)
        raise InputError(f"{graph.name}: the graph {graph.source} is empty; leave out --graph{others}")
    return False


def require_triples(graph: Graph) -> None:
    if not has_triples(graph):
        raise InputError(f"{graph.name}: the graph is empty; load a dump first")
