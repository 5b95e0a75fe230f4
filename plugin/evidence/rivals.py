"""What the other candidates say."""

import numpy as np

from kgpop.evidence.base import Evidence
from kgpop.evidence.case import Case
from kgpop.shapes.arrays import Floats, Ints, greatest, matches, numbered, total


class BetterPartner(Evidence):
    name, prior, untrained = "sentence", 0.7, 0.7
    against = "its sentence gives the same relation a better partner"

    def measure(self) -> Floats:
        return self._share_of_best(self.case.triples.subject) + self._share_of_best(self.case.triples.object)

    def _share_of_best(self, entity: Ints) -> Floats:
        case, candidate = self.case, self.case.statements.candidate
        slot, _ = numbered(case.statements.sentence, entity[candidate], case.triples.relation[candidate])
        return np.log(total(candidate, case.scores * case.scores / greatest(slot, case.scores)[slot]) / case.mass)


class Rivals(Evidence):
    name, prior = "rivals", 0.4
    against = "other candidates compete for the same single value"

    def measure(self) -> Floats:
        ends = self.case.ends
        mass = self.case.mass[ends.triple]
        return self.case.summed(ends.single_share * np.log(mass / total(ends.holding, mass)[ends.holding]))


class Focus(Evidence):
    """The share of this role in all that the candidates claim for the entity on this side."""

    name, prior = "focus", 0.4
    against = "the candidates mostly give its entities other relations"
    _SMOOTHING = 0.3

    def measure(self) -> Floats:
        ends, smoothing = self.case.ends, self._SMOOTHING
        belief, (side, _) = self.case.best[ends.triple] ** 2, numbered(ends.entity, ends.role % 2)
        share = (total(ends.holding, belief)[ends.holding] + smoothing) / (total(side, belief)[side] + 2 * smoothing)
        share_if_alone = (belief + smoothing) / (belief + 2 * smoothing)
        return self.case.summed(np.log(share / share_if_alone))


class Reverse(Evidence):
    name, prior, untrained = "reverse", -2, -2.5
    against = "a candidate says something incompatible of the reversed pair"

    def measure(self) -> Floats:
        return _opposed(
            self.case, self.case.graph.pair(self.case.triples.object, self.case.triples.subject), backward=1
        )


class OtherReading(Evidence):
    name, prior = "other_reading", 0

    def measure(self) -> Floats:
        return _opposed(self.case, self.case.pair, backward=0)


def _opposed(case: Case, pair: Ints, backward: int) -> Floats:
    """The share of the best incompatible candidate on a pair, against this one."""
    relation = case.triples.relation
    own, other = matches(pair, case.pair)
    against = case.incompatible(relation[own], 2 * relation[other] + backward) & (own != other)
    opposed = greatest(own, case.mass[other] * against, len(relation))
    return opposed / (opposed + case.mass)
