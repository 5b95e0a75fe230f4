"""A dump that states a run's triple makes it the user's own, which no undo may remove."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyoxigraph as ox

from kgpop.shapes.terms import frame, nodes, quads_of, spell
from kgpop.shapes.vocabulary import KGP
from kgpop.sparql.graph import Graph
from kgpop.sparql.runs.claims import claims_of, reifiers, release_quads
from kgpop.sparql.runs.records import list_runs


def with_releases(graph: Graph, batches: Iterable[list[ox.Quad]]) -> Iterator[list[ox.Quad]]:
    """The dump's quads, and then those that release the claims on them, for the same transaction."""
    parts = [claims for run in list_runs(graph) if len(claims := claims_of(graph, run)[1].filter(run=run.iri))]
    if not parts:
        yield from batches
        return
    claims = pl.concat(parts)
    subjects, relations = (set(nodes(claims[part].unique())) for part in ("subject", "predicate"))
    stated = []
    for batch in batches:
        near = (quad for quad in batch if quad.subject in subjects and quad.predicate in relations)
        if rows := [(*map(spell, quad.triple), _graph_term(quad)) for quad in near]:
            triples = frame(rows, ("subject", "predicate", "object", "into"))
            stated.append(triples.select(reifiers(triples), "into"))
        yield batch
    if stated:
        released = claims.join(pl.concat(stated), on=["reifier", "into"], how="semi")
        yield list(quads_of(release_quads(released)))


def _graph_term(quad: ox.Quad) -> str:
    return KGP.DefaultGraph if isinstance(quad.graph_name, ox.DefaultGraph) else str(quad.graph_name)
