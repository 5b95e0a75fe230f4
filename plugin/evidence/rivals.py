"""What the other candidates say."""

from functools import cached_property

import numpy as np

from kgpop.evidence.base import Evidence
from kgpop.shapes.arrays import Floats, Ints, best_other, greatest, matches, numbered, pick, strongest, total

# Still more of them suggest that the value is not single after all.
_MOST_RIVALS = 20


class BetterPartner(Evidence):
    name, sign = "better_partner", -1
    against = "its source gives the same relation a better partner"

    def measure(self) -> Floats:
        return -np.log(self._share_of_best(self.case.triples.subject) * self._share_of_best(self.case.triples.object))

    def _share_of_best(self, entity: Ints) -> Floats:
        case, said = self.case, self.case.testimony
        slot, _ = numbered(said.passage, entity[said.candidate], case.triples.relation[said.candidate])
        return case.mean(case.scores / greatest(slot, case.scores)[slot])


class Listed(Evidence):
    name, sign = "listed", -1
    against = "its extractor gives its subject other {relation} values too"

    def measure(self) -> Floats:
        case, said = self.case, self.case.testimony
        answer, _ = numbered(case.slot[said.candidate], said.source, said.extractor)
        return -np.log(greatest(said.candidate, case.scores / total(answer, case.scores)[answer]))

    def rival(self) -> Ints:
        return best_other(self.case.slot, self.case.mass)


class Rivals(Evidence):
    name, sign = "rivals", -1
    against = "other candidates compete for the same single value"

    def measure(self) -> Floats:
        return self.case.summed(self._by_end)

    @cached_property
    def _by_end(self) -> Floats:
        ends = self.case.ends
        mass = self.case.mass[ends.triple]
        return ends.single_share * np.log(np.minimum(total(ends.holding, mass)[ends.holding] / mass, _MOST_RIVALS))

    def rival(self) -> Ints:
        ends = self.case.ends
        other = pick(ends.triple, best_other(ends.holding, self.case.mass[ends.triple]))
        return strongest(ends.triple, self._by_end, other, len(self.case.triples))[1]


class Reverse(Evidence):
    """The share of the best incompatible candidate on the reversed pair, against this one."""

    name, sign = "reverse", -1
    against = "a candidate says something incompatible of the reversed pair"

    @cached_property
    def _opposed(self) -> tuple[Floats, Ints]:
        case, relation = self.case, self.case.triples.relation
        own, other = matches(case.reversed_pair, case.pair)
        against = case.incompatible(relation[own], 2 * relation[other] + 1) & (own != other)
        return strongest(own, case.mass[other] * against, other, len(relation))

    def measure(self) -> Floats:
        return self._opposed[0] / (self._opposed[0] + self.case.mass)

    def rival(self) -> Ints:
        return self._opposed[1]


class Explained(Evidence):
    name, sign = "explained", -1
    against = "its source also states a known fact about the pair, which may be all that it says"

    def measure(self) -> Floats:
        case, said = self.case, self.case.testimony
        either_way, _ = numbered(said.passage, np.minimum(case.pair, case.reversed_pair)[said.candidate])
        known = case.known[said.candidate]
        return case.mean(total(either_way, known)[either_way] > known)
