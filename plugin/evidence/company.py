"""How the relation's other candidates fare when their entity has the same tags as this one's.

A tag is a role or a class. The evidence is the mean, over an entity's tags, of ln(credit found / credit expected).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from kgpop.evidence.base import Evidence, Witness
from kgpop.evidence.case import Case
from kgpop.shapes.arrays import Floats, Ints, Mask, entries, greatest, marked, numbered, strongest, total
from kgpop.shapes.statistics import tally

_STRONG = 0.7
_LEVELS = 10
# A known candidate earns a credit of 1, and one with a perfect score this much more.
_SCORE_CREDIT = 1 / 4
# Each tag starts as if it had earned so much, just as expected.
_IMAGINED_CREDIT = 1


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
        level = np.round(_LEVELS * case.support**2).astype(np.int64)[ends.triple]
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
        # Ends without a tag are no yardstick, or strangers to the graph would make all others look good.
        has_tags = marked(group, len(example))[group_of_end]
        usual_credit = (total(ends.role, credit * has_tags)[role] - own_credit) / np.maximum(
            total(ends.role, has_tags)[role] - 1, 1
        )
        lift = np.log((found + _IMAGINED_CREDIT) / (other_ends * usual_credit + _IMAGINED_CREDIT))
        return cls(group_of_end, len(example), group, tag, lift)

    def mean_by_end(self) -> Floats:
        tags = np.maximum(np.bincount(self.group, minlength=self.groups), 1)
        return (total(self.group, self.lift, self.groups) / tags)[self.group_of_end]


class GraphFit(Evidence):
    name, sign = "graph_fit", 1
    against = "its {side} is {tag} in the graph, which is rare for the {side} of a right {relation} candidate"
    in_favour = "its {side} is {tag} in the graph, which is typical of the {side} of a right {relation} candidate"

    @cached_property
    def _lifts(self) -> _Lifts:
        graph = self.case.graph
        return _Lifts.of(self.case, hstack([graph.values, graph.classes], format="csr"), self.case.ends.values == 0)

    def measure(self) -> Floats:
        return 2 * np.tanh(self.case.summed(self._lifts.mean_by_end()) / 2)

    def witness(self, sign: int) -> Witness:
        lifts = self._lifts
        lift, tag = strongest(lifts.group, sign * lifts.lift, lifts.tag, lifts.groups)
        return Witness.strongest_end(self.case, lift[lifts.group_of_end], tag[lifts.group_of_end])


class CandidateFit(Evidence):
    name, sign = "candidate_fit", 1
    against = "other candidates give its entities roles that rarely go with {relation}"
    in_favour = "other candidates give its entities roles that go with {relation}"

    def measure(self) -> Floats:
        case, held = self.case, self.case.triples.holdings
        is_strong = greatest(held.holding, case.support[held.triple]) >= _STRONG
        roles = tally(held.entity[is_strong], held.role[is_strong], 1, case.graph.values.shape)
        return case.summed(_Lifts.of(case, roles, np.ones(len(held.holding), dtype=bool)).mean_by_end())
