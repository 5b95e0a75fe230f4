"""What all kinds of evidence look at: a batch beside the graph, its statements, and how far their scores hold."""

from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy.special import expit, logit

from kgpop.candidates.batch import Batch
from kgpop.candidates.proposals import Origin
from kgpop.evidence.comparison import Comparison
from kgpop.evidence.doubt import doubt_of_claims
from kgpop.evidence.testimony import Testimony
from kgpop.evidence.track_record import Mean, Tallies, TrackRecord
from kgpop.evidence.wording import Shown, shown_by_texts
from kgpop.knowledge.context import Context
from kgpop.loaders.statements import GIVEN_NAMES
from kgpop.shapes.arrays import Floats, Mask, beyond_best, greatest, parts, total
from kgpop.shapes.columns import distinct
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.spilling import spilled_property
from kgpop.shapes.terms import TRIPLE
from kgpop.sparql.lookups import names_of
from kgpop.workers import results

_SUREST = 0.99


class Case(Comparison):
    def __init__(self, batch: Batch, context: Context, saved: Tallies | None = None, is_replay: bool = False) -> None:
        self.batch, self.context, self.saved, self.is_replay = batch, context, saved or {}, is_replay
        counted, grades = context.scope.statistics, context.clues[Exclusions].grades
        implications = context.scope.survey.ontology.implications(counted.relations)
        super().__init__(batch.triples, context.background, counted, implications, grades, context.web())

    @spilled_property
    def forbidden(self) -> Mask:
        """The candidates that break a hard clue with the graph's facts, and so stand in no other's way."""
        return self.context.contradicts_graph(self.triples)

    @spilled_property
    def testimony(self) -> Testimony:
        return Testimony.of(self.batch)

    @cached_property
    def record(self) -> TrackRecord:
        candidate, relations = self.testimony.claims.candidate, self.graph.numbering.relations
        is_new = self.batch.origin[candidate] == Origin.NEW
        return TrackRecord(
            self.testimony, self.triples.relation[candidate], relations, self.saved, self.is_replay, is_new
        )

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """Of the terms that have a text to be sought in, and no name."""
        rows = self.batch.stated(np.flatnonzero(self.batch.rows["text"].is_not_null()))
        terms = pl.concat(
            rows[part].filter(rows[name].is_null()) for part, name in zip(TRIPLE, GIVEN_NAMES, strict=True)
        )
        return names_of(self.context.graph, distinct(terms))

    @spilled_property
    def shown(self) -> Shown:
        if not self.batch.rows["text"].count():
            return Shown(*np.broadcast_to(0.0, (4, len(self.testimony.row))))
        pieces = [self.testimony.row[some] for some in parts(len(self.testimony.row))]
        jobs = (partial(shown_by_texts, self.batch.stated(rows), self.labels) for rows in pieces)
        return Shown(*np.hstack(list(results(jobs, self.context.graph.workers if len(pieces) > 1 else None))))

    @spilled_property
    def absence(self) -> Floats:
        """By statement: how much of an end its text lacks."""
        return self.shown.checked - self.shown.ends if self.shown.checked.any() else self.shown.checked

    @spilled_property
    def doubt(self) -> Floats:
        """By statement: how far its score is only a vote."""
        said = self.testimony
        if not said.scored.any():
            return np.ones(len(said.row))
        by_claim = doubt_of_claims(self, self.record, self.absence, self.forbidden)
        return np.where(said.scored, by_claim[said.claims.of_statement], 1)

    @spilled_property
    def belief(self) -> Floats:
        """For each candidate, how far it has a score rather than votes."""
        return greatest(self.testimony.candidate, 1 - self.doubt)

    @spilled_property
    def odds(self) -> Floats:
        """By statement: the log-odds of its score, as far as that is believed."""
        said = self.testimony
        claimed = logit(np.clip(said.score, 1 - _SUREST, _SUREST))
        return np.asarray(claimed * np.where(said.scored, 1 - self.doubt, 1))

    @spilled_property
    def scores(self) -> Floats:
        return np.asarray(expit(self.odds))

    @spilled_property
    def strength(self) -> Floats:
        """By statement: its score, on a scale where a vote is 1."""
        return np.minimum(self.scores * (1 + self.doubt), 1)

    @spilled_property
    def repeats(self) -> Floats:
        """1 for its best statement. One with a low score adds little."""
        return 1 + beyond_best(self.testimony.candidate, self.strength**2)

    @spilled_property
    def best(self) -> Floats:
        return greatest(self.testimony.candidate, self.scores)

    @spilled_property
    def mass(self) -> Floats:
        return total(self.testimony.candidate, self.scores)

    @spilled_property
    def support(self) -> Floats:
        """A first guess from 0 to 1, by which candidates are weighed as witnesses about their extractor."""
        stated = total(self.testimony.candidate, self.scores * (1 - self.absence))
        return np.asarray(expit(logit(self.best) + np.log(np.maximum(stated / self.best, 0.1))))

    @spilled_property
    def contradictions(self) -> Mean:
        """By claim: how often its extractor's new value is set against a subject's only one in the graph."""
        candidate, contradicts = self.testimony.claims.candidate, self.has_other_value | self.forbidden
        # An error that it was unsure of says little about the statements that it is sure of.
        weight = self.support * self.best ** (6 * self.belief) * (self.anchored & ~self.known) * self.exclusiveness**2
        return self.record.by_extractor("contradicts", contradicts[candidate], weight[candidate])

    def experience(self, half: float) -> Floats:
        """From 0 to 1, and 1/2 where its extractor has stated so many other new facts about the graph's entities."""
        return self.testimony.claims.mean(self._new_claims.sureness(half))

    @spilled_property
    def _new_claims(self) -> Mean:
        is_new = (self.anchored & ~self.known)[self.testimony.claims.candidate]
        return self.record.by_extractor("new", is_new, is_new)

    def mean(self, by_statement: Floats | Mask) -> Floats:
        return total(self.testimony.candidate, by_statement) / np.bincount(self.testimony.candidate)
