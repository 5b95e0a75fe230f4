"""What the graph says of the pair, and of these entities in this relation."""

import numpy as np

from kgpop.evidence.base import Evidence
from kgpop.shapes.arrays import Floats, entries, marked


class Clash(Evidence):
    name, prior, untrained = "clash", -2, -2
    against = "the graph already links the pair by a relation that rarely goes with this one"

    def measure(self) -> Floats:
        case = self.case
        own, role, _ = entries(case.graph.links, case.pair)
        relation, size = case.triples.relation[own], len(case.triples)
        is_other, is_against = role != 2 * relation, case.incompatible(relation, role)
        return (marked(own[is_other & is_against], size) & ~marked(own[is_other & ~is_against], size)).astype(float)


class Habit(Evidence):
    name, prior = "habit", 0
    in_favour = "its entities already take part in {relation} in the graph"

    def measure(self) -> Floats:
        return self.case.summed(np.log1p(self.case.ends.values) * (1 - self.case.ends.single_share))
