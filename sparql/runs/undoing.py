"""Take a run back: remove the triples that only it stands behind, and then its record."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.literals import canonical
from kgpop.shapes.terms import TRIPLE, mint, text_of
from kgpop.shapes.vocabulary import RDFS
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held
from kgpop.sparql.runs.claims import claim_quads, claims_of, reifier_quads, reifiers, standing_claims
from kgpop.sparql.runs.records import Run, graph_named, list_runs
from kgpop.sparql.runs.retracting import restore
from kgpop.sparql.runs.updates import send
from kgpop.sparql.templates import NAMED_GRAPHS


@dataclass(frozen=True)
class Undone:
    run: str
    removed: int
    kept: int
    """The run's triples that stay, as a dump or another run states them too, or their new entity is in use."""
    restored: int = 0
    """The facts that it had retracted."""


def undo_run(graph: Graph, run: Run) -> Undone:
    """The record goes last, so that an interrupted undo can be repeated."""
    runs = list_runs(graph)
    names, claims = claims_of(graph, run)
    if claims.is_empty():
        doomed = claims
    else:
        own, others = claims.filter(run=run.iri), claims.filter(pl.col("run") != run.iri)
        if run.version == 1:
            own, others = _from_format_1(own, others, runs[runs.index(run) :])
        doomed = _without_descriptions_in_use(graph, own.join(others, on=["key", "into"], how="anti"), runs)
    counts = [_remove(graph, graph_named(into), facts) for (into,), facts in doomed.group_by("into")]
    restored = restore(graph, run)
    graph.drop(run.iri)
    if any(other.id == run.id for other in list_runs(graph)):
        raise StoreError(f"{graph.name} took the update but still shows the run; check --update-url")
    removed, shown_elsewhere = np.sum([(0, 0), *counts], axis=0).tolist()
    return Undone(run.id, removed, len(names) - len(doomed) + shown_elsewhere, restored)


def _from_format_1(own: pl.DataFrame, others: pl.DataFrame, later: list[Run]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Such a run did not release the lapsed claims of earlier ones, and did not mark the labels of its new entities."""
    is_minted = [
        predicate == RDFS.label and float(confidence) == 1 and subject.endswith(mint("", name) + ">")
        for subject, predicate, name, confidence in zip(
            own["subject"], own["predicate"], text_of(own["object"]), text_of(own["confidence"]), strict=True
        )
    ]
    minted = pl.when(pl.Series(is_minted, dtype=pl.Boolean)).then("subject")
    own = own.with_columns(introduces=pl.coalesce("introduces", minted))
    return own, others.filter(pl.col("run").is_in([run.iri for run in later]))


def _without_descriptions_in_use(graph: Graph, doomed: pl.DataFrame, runs: list[Run]) -> pl.DataFrame:
    """A new entity keeps its label while any triple uses it. A run that claims such a triple inherits the label."""
    entities = doomed["introduces"].drop_nulls().unique()
    uses = graph.on(None, NAMED_GRAPHS).select("entity_triples", entities.to_frame("entity"))
    uses = uses.with_columns(canonical(uses["object"]), reifiers(uses), introduces=entities.gather(uses["key"]))
    uses = uses.join(doomed, on="reifier", how="anti")
    kept = doomed.join(uses, on="introduces", how="semi")

    claims = standing_claims(graph, uses["reifier"])
    heirs = claims.select(introduces=uses["introduces"].gather(claims["key"]), heir="run")
    heirs = heirs.filter(~pl.col("heir").is_in(doomed["run"].implode())).unique("introduces")
    for (heir,), facts in kept.join(heirs, on="introduces").group_by("heir"):
        (run,) = (run for run in runs if run.iri == heir)
        facts = facts.with_columns(confidence=1.0, sources=pl.lit(None, pl.List(pl.String)))
        send(graph, graph.insert, pl.concat([reifier_quads(run, facts), claim_quads(run, facts)]))
    return doomed.join(kept, on="key", how="anti")


def _remove(graph: Graph, target: str | None, facts: pl.DataFrame) -> tuple[int, int]:
    """How many of the triples went, and how many a union default graph still shows from a named one."""
    view = graph.on(target)
    present = held(view, facts, canonical)
    send(graph, graph.delete, facts.select(*TRIPLE, graph=pl.lit(target, pl.String)))
    left = held(view, facts, canonical if graph.rewrites_literals else pl.Series.clone)
    stuck = facts.filter(left)
    if target is None:
        stuck = stuck.filter(~held(graph.on(NAMED_GRAPHS), stuck))
    if len(stuck):
        raise StoreError(
            f"{graph.name} took the update but still shows {len(stuck):,} of the run's triples,"
            f" such as {' '.join(stuck.select(TRIPLE).row(0))[:300]}; check --update-url"
        )
    return int((present & ~left).sum()), int(left.sum())
