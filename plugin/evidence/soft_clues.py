"""The soft clues that a candidate breaks."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from kgpop.evidence.base import Evidence, LocalEvidence, Witness
from kgpop.evidence.testimony import VOTE
from kgpop.shapes.arrays import Floats, Ints, entries, greatest, greatest_other, matches, ranks, strongest, total
from kgpop.shapes.kinds import Grade
from kgpop.shapes.kinds.likeness import Grades
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.triples import Holdings


class _SoftClue(Evidence):
    is_clue = True

    @abstractmethod
    def _by_end(self) -> tuple[Floats, Ints]:
        """How far each end breaks such a clue, and with which role."""

    @cached_property
    def _breaks(self) -> tuple[Floats, Ints]:
        return self._by_end()

    def measure(self) -> Floats:
        return self.case.summed(self._breaks[0])

    def witness(self, sign: int) -> Witness:
        return Witness.strongest_end(self.case, *self._breaks)


class _SoftExclusion(_SoftClue):
    def phrase(self, sign: int, role: int, tag: int) -> str:
        return (
            f"{super().phrase(sign, role, tag)} {'rarely' if self.case.statistics.overlap[role, tag] else 'never'} are"
        )


class SoftRoles(LocalEvidence, _SoftExclusion):
    name, sign = "soft_roles", -1
    against = "its {side} is {tag} in the graph, and {side}s of {relation}"

    def _by_end(self) -> tuple[Floats, Ints]:
        breaks, role = soft_breaks(self.case.triples.holdings, self.case.graph, self.case.exclusions)
        return breaks[self.case.ends.holding], role[self.case.ends.holding]


class SoftRival(_SoftExclusion):
    """Those that it breaks with a likely candidate that scores at least as high."""

    name, sign = "soft_rival", -1
    against = "a stronger candidate makes its {side} {tag}, and {side}s of {relation}"

    def _by_end(self) -> tuple[Floats, Ints]:
        case, held = self.case, self.case.triples.holdings
        best = greatest(held.holding, (case.best * ~case.forbidden)[held.triple])
        likely = np.flatnonzero(best >= VOTE)
        own, other = matches(held.entity, held.entity[likely])
        is_broken = case.exclusions[held.role[own], held.role[likely[other]]] == Grade.SOFT
        own, other = own[is_broken], likely[other[is_broken]]
        rival, role = strongest(own, best[other], held.role[other], len(held.role))
        return (rival[held.holding] >= np.maximum(case.best[held.triple], VOTE)).astype(float), role[held.holding]


class SoftLimit(_SoftClue):
    """Whether the graph's values and better candidates already use up a soft limit."""

    name, sign = "soft_limit", -1
    against = "its {side} has as many {relation} values as is usual, in the graph or from stronger candidates"

    def _by_end(self) -> tuple[Floats, Ints]:
        case, ends = self.case, self.case.ends
        best = (case.best * ~(case.known | case.forbidden))[ends.triple]
        has_equal = greatest_other(ends.holding, best) >= case.best[ends.triple]
        ahead = np.maximum(ranks(ends.holding, best) * ~ends.known, has_equal)
        return (ends.values + ahead >= case.context.clues[Limits].soft[ends.role]).astype(float), ends.role


def soft_breaks(held: Holdings, graph: Neighbourhood, exclusions: Grades) -> tuple[Floats, Ints]:
    """How far each holding clashes with its entity's roles, from 1/2 for one to 1 for all, and with which."""
    holding, other, _ = entries(graph.values, held.entity)
    is_broken, size = exclusions[held.role[holding], other] > 0, len(held.role)
    share = total(holding, is_broken, size) / np.maximum(np.bincount(holding, minlength=size), 1)
    return ((share > 0) + share) / 2, strongest(holding, is_broken.astype(float), other, size)[1]
