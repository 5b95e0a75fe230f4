"""The soft rules that a candidate breaks: with the graph, or with stronger candidates."""

from functools import cached_property

import numpy as np

from kgpop.evidence.base import Evidence, Witness
from kgpop.shapes.arrays import Floats, Ints, ranks
from kgpop.shapes.kinds import Grade
from kgpop.shapes.kinds.rules import Rules
from kgpop.shapes.kinds.usual_classes import UsualClasses

_MOST_COUNTED = 2


class SoftRule(Evidence):
    name, sign, is_clue = "soft_rule", -1, True
    against = "{tag}"

    def _counts(self, kind: Rules) -> bool:
        return not isinstance(kind, UsualClasses)

    @cached_property
    def _kinds(self) -> list[Rules]:
        return list(filter(self._counts, self.case.context.clues.of_rules))

    @cached_property
    def _breaks(self) -> tuple[Floats, Ints]:
        """How many rules each candidate breaks, and a tag for one: twice its number, plus 1 if with the graph."""
        case, start = self.case, 0
        count, tag = np.zeros(len(case.triples)), np.full(len(case.triples), -1)
        for kind in self._kinds:
            clashes = kind.clashes(case.triples, case.graph, Grade.SOFT)
            rivalry = kind.rivalry(case.triples, case.graph, Grade.SOFT)
            room, strength = rivalry.room[rivalry.seat], case.best[rivalry.triple] * ~case.forbidden[rivalry.triple]
            is_beaten = (ranks(rivalry.seat, strength) >= room) & (room > 0)
            beaten = rivalry.triple[is_beaten], rivalry.detail[rivalry.seat[is_beaten]]
            for with_graph, (rows, details) in enumerate((beaten, (clashes.triple, clashes.detail))):
                for number in np.unique(details).tolist():
                    broken = rows[details == number]
                    count[broken], tag[broken] = count[broken] + 1, 2 * (start + number) + with_graph
            start += len(kind.rules)
        return np.minimum(count, _MOST_COUNTED), tag

    def measure(self) -> Floats:
        return self._breaks[0]

    def witness(self, sign: int) -> Witness:
        return Witness(0 * self._breaks[1], self._breaks[1])

    def _tag(self, tag: int) -> str:
        rule = [rule for kind in self._kinds for rule in kind.rules][tag // 2]
        return rule.clash if tag % 2 else f"it conflicts with a stronger candidate, as {rule.words}"


class SoftClass(SoftRule):
    name = "soft_class"

    def _counts(self, kind: Rules) -> bool:
        return not super()._counts(kind)
