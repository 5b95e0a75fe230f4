"""A batch beside the graph, before any score is looked at.

A candidate that the graph holds shows how its extractor does, so its own fact is hidden from its evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgpop.shapes.arrays import Floats, Ints, Mask, cells, total
from kgpop.shapes.kinds.likeness import Grades
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Side
from kgpop.shapes.spilling import spilled_property
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.triples import Triples
from kgpop.shapes.web import Web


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


@dataclass
class Comparison:
    triples: Triples
    graph: Neighbourhood
    statistics: Statistics
    implications: Ints
    """Pairs of roles of which the ontology has the first imply the second."""
    exclusions: Grades
    web: Web | None

    def part(self, rows: slice) -> "Comparison":
        """For some of the candidates, with no more of the graph than they need."""
        graph, triples = self.graph.around(self.triples[rows])
        return Comparison(triples, graph, self.statistics, self.implications, self.exclusions, self.web)

    @spilled_property
    def known(self) -> Mask:
        return self.graph.holds(self.triples)

    @spilled_property
    def pair(self) -> Ints:
        return self.graph.pair(self.triples.subject, self.triples.object)

    @spilled_property
    def reversed_pair(self) -> Ints:
        return self.graph.pair(self.triples.object, self.triples.subject)

    @spilled_property
    def ends(self) -> Ends:
        """Those of the subjects come first, in the order of the candidates."""
        held, counted = self.triples.holdings, self.statistics
        entity, role, known = held.entity[held.holding], held.role[held.holding], self.known[held.triple]
        values = np.maximum(cells(self.graph.values, entity, role) - known, 0)
        single_share = counted.with_at_most(1) / (counted.sizes + 1)
        return Ends(held.triple, held.holding, entity, role, known, values, single_share[role])

    @spilled_property
    def other_roles(self) -> Floats:
        """By end: how many roles its entity has in the graph."""
        ends = self.ends
        roles = np.diff(self.graph.values.indptr)[ends.entity]
        return np.asarray(roles - (ends.known & (ends.values == 0)), dtype=float)

    @spilled_property
    def anchored(self) -> Mask:
        """Whether the graph knows the relation and an end. Only such a candidate tells how its extractor does."""
        has_known_end = (self.summed(self.other_roles) > 0) | self.has_other_value
        return has_known_end & (self.statistics.facts[2 * self.triples.relation] > 0)

    @spilled_property
    def slot(self) -> Ints:
        """The same number for the candidates that share their subject and relation."""
        return self.ends.holding[: len(self.triples)]

    @spilled_property
    def has_other_value(self) -> Mask:
        return self.ends.values[: len(self.triples)] > 0

    @spilled_property
    def exclusiveness(self) -> Floats:
        """The share of the relation's facts that are their subject's only one. It is low while they are few."""
        counted = self.statistics
        return np.asarray((counted.with_at_most(1) / (counted.facts + 2))[2 * self.triples.relation])

    def summed(self, by_end: Floats | Mask, side: Side | None = None) -> Floats:
        """For each candidate, the sum over its ends, or the value of one."""
        by_end = by_end if side is None else by_end * (self.ends.role % 2 == side)
        return total(self.ends.triple, by_end, len(self.triples))

    def incompatible(self, relation: Ints, role: Ints) -> Mask:
        """Whether a relation, and a role read as a directed relation, hardly ever link the same pair."""
        smaller = np.minimum(self._pairs_linked[relation], self._pairs_linked[role // 2])
        is_rare = cells(self.statistics.shared_pairs, relation, role) < 0.02 * (smaller + 2)
        return np.asarray(is_rare & (smaller >= 10) & ~self._is_declared(relation, role))

    def implication(self, relation: Ints, role: Ints) -> Floats:
        """The share of the pairs that a role links which the relation links too."""
        share = cells(self.statistics.shared_pairs, relation, role) / (self._pairs_linked[role // 2] + 5)
        return np.maximum(share, self._is_declared(relation, role))

    def _is_declared(self, relation: Ints, role: Ints) -> Mask:
        """Whether the ontology has the role imply the relation."""
        roles, (implying, implied) = len(self.statistics.sizes), self.implications
        return np.isin(role * roles + 2 * relation, implying * roles + implied)

    @cached_property
    def _pairs_linked(self) -> Floats:
        relations = np.arange(len(self.statistics.relations))
        return cells(self.statistics.shared_pairs, relations, 2 * relations)
