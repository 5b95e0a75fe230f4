"""From what a batch's decisions ask for to the run that would do it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import polars as pl

from kgpop.shapes.terms import TRIPLE, digest
from kgpop.shapes.vocabulary import KGP
from kgpop.sparql.graph import Graph
from kgpop.sparql.runs.claims import (
    claim_quads,
    claims_in_view,
    reifier_quads,
    reifiers,
    release_quads,
    standing_claims,
)
from kgpop.sparql.runs.records import FORMAT_VERSION, Run, end_quads, header_quads, list_runs, now
from kgpop.sparql.runs.retracting import retraction_quads
from kgpop.sparql.runs.updates import CLAIMS_AT_ONCE, add_and_claim, claim_again
from kgpop.sparql.templates import update

_QUADS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Change:
    fingerprint: str
    """Of the input. It names the run."""
    new: pl.DataFrame
    """Triples to write, with `confidence`, `sources` and the new entity that each `introduces`, if any."""
    restated: pl.DataFrame
    """Triples that earlier runs wrote and this one would have, with `confidence` and `sources`."""
    retracted: pl.DataFrame
    """Quads to remove."""
    remainder: str | None
    """A digest of the candidates that stay open."""
    is_retry: bool = False
    """A run that began to write and had to decide again is recorded even if nothing is left to write."""


@dataclass(frozen=True)
class Plan:
    run: Run
    new: pl.DataFrame
    restated: pl.DataFrame
    lapsed: pl.DataFrame
    """Other runs' claims on the new triples. Someone removed what those had written."""
    retracted: pl.DataFrame
    remainder: str | None

    @classmethod
    def of(cls, graph: Graph, change: Change) -> "Plan | None":
        """None if there is nothing to record. An interrupted run of the same input goes on."""
        runs, stem = {run.id: run for run in list_runs(graph)}, digest(f"{change.fingerprint} {graph.target}", 12)
        alike = [run for run in runs.values() if run.id.partition("-")[0] == stem]
        interrupted = next((run for run in alike if not run.complete), None)
        claims = claims_in_view(graph, change.restated)
        is_recorded = pl.col("run").is_in([run.iri for run in alike]).any().over("key")
        if not (
            len(change.new)
            or len(change.retracted)
            or interrupted
            or change.is_retry
            or len(claims.filter(~is_recorded))
        ):
            return None

        names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        style = "rdf12" if graph.has_triple_terms else "classic"
        name = next(name for name in names if name not in runs)
        run = interrupted or Run(name, graph.target, len(change.new), now(), False, style)
        if len(change.retracted) and not interrupted:
            run = replace(run, version=FORMAT_VERSION)
        claims = claims.filter((pl.col("run") != run.iri).all().over("key")).unique("key", keep="first")
        restated = change.restated[claims["key"]].hstack(claims.select("reifier", "into", "introduces", earlier="run"))
        into = run.graph or KGP.DefaultGraph
        new = change.new.with_columns(reifiers(change.new), into=pl.lit(into))
        others = standing_claims(graph, new["reifier"].head(len(new) if runs else 0))
        return cls(
            run, new, restated, others.filter(pl.col("run") != run.iri, into=into), change.retracted, change.remainder
        )

    def opening_quads(self) -> pl.DataFrame:
        return pl.concat([header_quads(self.run), release_quads(self.lapsed)])

    def all_quads(self) -> pl.DataFrame:
        """For a store that takes the run as one transaction."""
        data = self.new.select(*TRIPLE, graph=pl.lit(self.run.graph, pl.String))
        records = [
            part(self.run, facts) for facts in (self.new, self.restated) for part in (reifier_quads, claim_quads)
        ]
        return pl.concat([self.opening_quads(), *records, data, end_quads(self.run, self.remainder)])

    def as_update(self) -> str:
        """The SPARQL update that records the run, and adds those of its triples that are still missing by then."""

        def inserts(quads: pl.DataFrame) -> Iterator[str]:
            return (update("INSERT", part) for part in quads.iter_slices(_QUADS_AT_ONCE))

        operations = list(inserts(self.opening_quads()))
        operations += inserts(retraction_quads(self.run, self.retracted))
        operations += [update("DELETE", part) for part in self.retracted.iter_slices(_QUADS_AT_ONCE)]
        for facts, claim in ((self.new, add_and_claim), (self.restated, claim_again)):
            for part in facts.iter_slices(CLAIMS_AT_ONCE):
                operations += [*inserts(reifier_quads(self.run, part)), claim(self.run, part)]
        return ";\n".join([*operations, *inserts(end_quads(self.run, self.remainder))])
