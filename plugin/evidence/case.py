"""What all kinds of evidence look at: a batch beside the graph, with the sums that several of them need.

A candidate that the graph holds is a training example, so its own fact is hidden from its evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgpop.candidates.batch import Batch, Statements
from kgpop.knowledge.context import Context
from kgpop.shapes.arrays import Floats, Ints, Mask, cells, greatest, marked, total
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.triples import Triples

VOTE = 0.5
"""The score of a statement whose own score says nothing."""


@dataclass(frozen=True)
class Ends:
    """A candidate has an end for its subject, and one for its object unless that is a literal."""

    triple: Ints
    holding: Ints
    entity: Ints
    role: Ints
    known: Mask
    values: Floats
    """The entity's other values in the role, in the graph."""
    single_share: Floats
    """The share of the role's holders that have one value."""


@dataclass(frozen=True)
class Case:
    batch: Batch
    context: Context

    @property
    def triples(self) -> Triples:
        return self.batch.triples

    @property
    def statements(self) -> Statements:
        return self.batch.statements

    @property
    def graph(self) -> Neighbourhood:
        return self.context.background

    @property
    def statistics(self) -> Statistics:
        return self.context.scope.statistics

    @cached_property
    def known(self) -> Mask:
        return self.graph.holds(self.triples)

    @cached_property
    def forbidden(self) -> Mask:
        """The candidates that break a hard clue with the graph's facts, and so stand in no other's way."""
        return self.context.contradicts_graph(self.triples)

    @cached_property
    def scores(self) -> Floats:
        """By statement."""
        said = self.statements
        return np.maximum(np.where(said.scored, said.score, np.minimum(said.score, VOTE)), 1e-4)

    @cached_property
    def votes(self) -> Mask:
        """The candidates that have no score that says something."""
        return ~marked(self.statements.candidate[self.statements.scored], len(self.triples))

    @cached_property
    def best(self) -> Floats:
        return greatest(self.statements.candidate, self.scores)

    @cached_property
    def mass(self) -> Floats:
        return total(self.statements.candidate, self.scores)

    @cached_property
    def pair(self) -> Ints:
        return self.graph.pair(self.triples.subject, self.triples.object)

    @cached_property
    def ends(self) -> Ends:
        held, counted = self.triples.holdings, self.statistics
        entity, role, known = held.entity[held.holding], held.role[held.holding], self.known[held.triple]
        values = np.maximum(cells(self.graph.values, entity, role) - known, 0)
        return Ends(
            held.triple,
            held.holding,
            entity,
            role,
            known,
            values,
            (counted.with_at_most(1) / (counted.sizes + 1))[role],
        )

    def summed(self, by_end: Floats | Mask) -> Floats:
        """For each candidate, the sum over its ends."""
        return total(self.ends.triple, by_end, len(self.triples))

    def incompatible(self, relation: Ints, role: Ints) -> Mask:
        """Whether a relation, and a role read as a directed relation, hardly ever link the same pair."""
        smaller = np.minimum(self._pairs_linked[relation], self._pairs_linked[role // 2])
        return np.asarray(
            (cells(self.statistics.shared_pairs, relation, role) < 0.02 * (smaller + 2)) & (smaller >= 10)
        )

    @cached_property
    def _pairs_linked(self) -> Floats:
        relations = np.arange(len(self.statistics.relations))
        return cells(self.statistics.shared_pairs, relations, 2 * relations)

    def popularity(self) -> Floats:
        """Two columns: how much the graph says of the subject and of the object. It predicts being known, not true."""
        ends = self.ends
        tags = (np.diff(self.graph.values.indptr) + np.diff(self.graph.classes.indptr))[ends.entity]
        tags = tags - (ends.known & (ends.values == 0))
        return np.stack([self.summed(np.log1p(tags) * (ends.role % 2 == side)) for side in (0, 1)], axis=1)
