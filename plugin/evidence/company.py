"""How the relation's other candidates fare when their entity has the same tags as this one's.

A tag is a role or a class. The evidence is the mean, over an entity's tags, of ln(credit found / credit expected).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from kgpop.evidence.base import Evidence, Witness
from kgpop.evidence.case import Case
from kgpop.shapes.arrays import Floats, Ints, Mask, entries, greatest, numbered, strongest, total
from kgpop.shapes.statistics import tally

_STRONG = 0.7
_LEVELS = 10
# A known candidate earns a credit of 1, and one with a perfect score this much more.
_SCORE_CREDIT = 1 / 4
# Each tag starts as if it had been seen so often with the average credit.
_IMAGINED_ENDS = 10


@dataclass(frozen=True)
class _Lifts:
    """One row for each tag of each group of like ends."""

    group_of_end: Ints
    groups: int
    group: Ints
    tag: Ints
    lift: Floats

    @classmethod
    def of(cls, case: Case, tags: csr_array, hides_own_role: Mask) -> "_Lifts":
        ends = case.ends
        level = np.round(_LEVELS * case.best**2).astype(np.int64)[ends.triple]
        credit = ends.known + level / (_LEVELS / _SCORE_CREDIT)
        # Ends that agree in all of this get the same answer, which keeps a hub's tags from multiplying.
        group_of_end, example = numbered(
            ends.holding, level, ends.known.astype(np.int64), hides_own_role.astype(np.int64)
        )
        group, tag, _ = entries(tags, ends.entity[example])
        is_visible = (tag != ends.role[example[group]]) | ~hides_own_role[example[group]]
        group, tag = group[is_visible], tag[is_visible]

        role, own_credit, members = ends.role[example[group]], credit[example[group]], np.bincount(group_of_end)[group]
        role_and_tag, _ = numbered(role, tag)
        other_ends = total(role_and_tag, members.astype(float))[role_and_tag] - 1
        found = total(role_and_tag, own_credit * members)[role_and_tag] - own_credit
        usual_credit = total(ends.role, credit) / np.maximum(np.bincount(ends.role), 1)
        smoothing = _IMAGINED_ENDS * credit.sum() / max(len(credit), 1) + 1e-3
        lift = np.log((found + smoothing) / (other_ends * usual_credit[role] + smoothing))
        return cls(group_of_end, len(example), group, tag, lift)

    def mean_by_end(self) -> Floats:
        tags = np.maximum(np.bincount(self.group, minlength=self.groups), 1)
        return (total(self.group, self.lift, self.groups) / tags)[self.group_of_end]


class GraphFit(Evidence):
    name, prior = "graph_fit", 1
    against = "its {side} is {tag} in the graph, which is rare for the {side} of a right {relation} candidate"
    in_favour = "its {side} is {tag} in the graph, which is typical of the {side} of a right {relation} candidate"

    @cached_property
    def _lifts(self) -> _Lifts:
        graph = self.case.graph
        return _Lifts.of(self.case, hstack([graph.values, graph.classes], format="csr"), self.case.ends.values == 0)

    def measure(self) -> Floats:
        return self.case.summed(self._lifts.mean_by_end())

    def witness(self, sign: int) -> Witness:
        lifts = self._lifts
        lift, tag = strongest(lifts.group, sign * lifts.lift, lifts.tag, lifts.groups)
        return Witness.strongest_end(self.case, lift[lifts.group_of_end], tag[lifts.group_of_end])


class CandidateFit(Evidence):
    name, prior = "candidate_fit", 0.7
    against = "other candidates give its entities roles that rarely go with {relation}"
    in_favour = "other candidates give its entities roles that go with {relation}"

    def measure(self) -> Floats:
        case, held = self.case, self.case.triples.holdings
        is_strong = greatest(held.holding, case.best[held.triple]) >= _STRONG
        roles = tally(held.entity[is_strong], held.role[is_strong], 1, case.graph.values.shape)
        return case.summed(_Lifts.of(case, roles, np.ones(len(held.holding), dtype=bool)).mean_by_end())
