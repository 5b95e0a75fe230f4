"""A run's own record: its id, where it wrote, and whether it came to its end."""

from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.terms import QUAD, frame, literal, text_of
from kgpop.shapes.vocabulary import KGP, OWN, PROV, RDF, XSD
from kgpop.sparql.graph import Graph

FORMAT_VERSION = 3
# A run that retracts nothing keeps to this one, which earlier releases can undo.
PLAIN_VERSION = 2
_RUN = f"<{OWN.base}run:"


@dataclass(frozen=True)
class Run:
    id: str
    graph: str | None
    """The named graph that the run wrote to, or None for the default graph."""
    triples: int
    """How many triples it set out to write."""
    started: str
    complete: bool
    annotations: str
    """`rdf12` or `classic`."""
    version: int = PLAIN_VERSION

    @property
    def iri(self) -> str:
        return f"{_RUN}{self.id}>"


def list_runs(graph: Graph) -> list[Run]:
    """All runs in the store, the oldest first."""
    runs = {}
    for row in graph.select("runs").iter_rows(named=True) if graph.has_named_graphs else ():
        if row["version"] > FORMAT_VERSION:
            raise StoreError(f"{graph.name} holds a run of a newer kgpop (format {row['version']}); upgrade")
        started, style = text_of([row["started"], row["style"]])
        name, complete = row["run"].removeprefix(_RUN)[:-1], row["ended"] is not None
        runs[name] = Run(name, graph_named(row["target"]), row["n"], started, complete, style, row["version"])
    return sorted(runs.values(), key=lambda run: (datetime.fromisoformat(run.started), run.id))


def graph_named(term: str) -> str | None:
    return None if term == KGP.DefaultGraph else term


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def header_quads(run: Run) -> pl.DataFrame:
    values = {
        RDF.type: KGP.Run,
        KGP.formatVersion: f'"{run.version}"^^{XSD.integer}',
        KGP.into: run.graph or KGP.DefaultGraph,
        KGP.annotations: literal(run.annotations),
        KGP.planned: f'"{run.triples}"^^{XSD.integer}',
        PROV.startedAtTime: f'"{run.started}"^^{XSD.dateTime}',
    }
    return frame(((run.iri, predicate, value, run.iri) for predicate, value in values.items()), QUAD)


def end_quads(run: Run, remainder: str | None) -> pl.DataFrame:
    """`remainder` is a digest of the candidates that the run left open."""
    left = [(OWN[f"remainder:{remainder}"], KGP.leftBy, run.iri, run.iri)] if remainder else []
    return frame([*left, (run.iri, PROV.endedAtTime, f'"{now()}"^^{XSD.dateTime}', run.iri)], QUAD)


def was_left_open(graph: Graph, remainder: str) -> bool:
    return not graph.select("annotations", frame([(OWN[f"remainder:{remainder}"],)], ("reifier",))).is_empty()
