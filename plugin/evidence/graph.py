"""What the graph says of the pair, and of these entities in this relation."""

from functools import cached_property

import numpy as np

from kgpop.evidence.base import LocalEvidence, Witness
from kgpop.shapes.arrays import Floats, Ints, cells, entries, marked, numbered, strongest, total
from kgpop.shapes.roles import Side


class Loop(LocalEvidence):
    name, sign = "loop", -1
    against = "its subject is its object"

    def measure(self) -> Floats:
        return np.where(self.case.triples.subject == self.case.triples.object, 1.0, 0)


class Clash(LocalEvidence):
    name, sign = "clash", -1
    against = "the graph already links the pair by a relation that rarely goes with this one"

    def measure(self) -> Floats:
        case = self.case
        own, role, _ = entries(case.graph.links, case.pair)
        relation, size = case.triples.relation[own], len(case.triples)
        is_other, is_against = role != 2 * relation, case.incompatible(relation, role)
        return (marked(own[is_other & is_against], size) & ~marked(own[is_other & ~is_against], size)).astype(float)


class Implied(LocalEvidence):
    name, sign = "implied", 1
    in_favour = "the graph links the pair by a relation that often comes with {relation}"

    def measure(self) -> Floats:
        case = self.case
        own, role, _ = entries(case.graph.links, case.pair)
        relation = case.triples.relation[own]
        return strongest(own, case.implication(relation, role) * (role != 2 * relation), role, len(case.triples))[0]


class Habit(LocalEvidence):
    name, sign = "habit", 1
    in_favour = "its subject already has {relation} values in the graph, and most have several"

    def measure(self) -> Floats:
        return self.case.summed(np.log1p(self.case.ends.values) * (1 - self.case.ends.single_share), Side.SUBJECT)


class UsualObject(LocalEvidence):
    name, sign = "usual_object", 1
    in_favour = "its object is already one of {relation} in the graph"

    def measure(self) -> Floats:
        return self.case.summed((self.case.ends.values > 0) * (1 - self.case.ends.single_share), Side.OBJECT)


class Full(LocalEvidence):
    """How unlikely a subject with so many values is to have one more."""

    name, sign = "full", -1
    against = "its subject already has as many {relation} values in the graph as most have"

    def measure(self) -> Floats:
        case, size = self.case, len(self.case.triples)
        role, values = case.ends.role[:size], case.ends.values[:size].astype(np.int64)
        alike, example = numbered(role, values)
        row, their_values, holders = entries(case.statistics.cardinality, role[example])
        as_many, more = (total(row, holders * (their_values >= values[example][row] + n), len(example)) for n in (0, 1))
        return np.log((as_many + 2) / (more + 2))[alike] * (values > 0)


class RoleFit(LocalEvidence):
    """The mean, over the subject's other roles, of ln(entities that have both / those that would by chance)."""

    name, sign = "role_fit", 1
    against = "its subject is {tag} in the graph, which seldom goes with {relation}"
    in_favour = "its subject is {tag} in the graph, which goes with {relation}"

    @cached_property
    def _lifts(self) -> tuple[Ints, Ints, Floats]:
        held, counted = self.case.triples.holdings, self.case.statistics
        holding, other, _ = entries(self.case.graph.values, held.entity)
        is_wanted = (held.role[holding] % 2 == Side.SUBJECT) & (other != held.role[holding])
        holding, other = holding[is_wanted], other[is_wanted]
        by_chance = counted.sizes[other] * counted.sizes[held.role[holding]] / max(counted.entities, 1)
        return holding, other, np.log((cells(counted.overlap, held.role[holding], other) + 1) / (by_chance + 1))

    def measure(self) -> Floats:
        (holding, _, lift), size = self._lifts, len(self.case.triples.holdings.role)
        return (total(holding, lift, size) / np.maximum(np.bincount(holding, minlength=size), 1))[self.case.slot]

    def witness(self, sign: int) -> Witness:
        (holding, other, lift), slot = self._lifts, self.case.slot
        return Witness(0 * slot, strongest(holding, sign * lift, other, len(self.case.triples.holdings.role))[1][slot])
