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
    def _breaks(self) -> tuple[Floats, Ints, list[str]]:
        """For each candidate how many rules it breaks, and the number of the words for one of them."""
        case, words = self.case, list[str]()
        count, named = np.zeros(len(case.triples)), np.full(len(case.triples), -1)
        for kind in filter(self._counts, case.context.clues.of_rules):
            clashes = kind.clashes(case.triples, case.graph, Grade.SOFT)
            rivalry = kind.rivalry(case.triples, case.graph, Grade.SOFT)
            room, strength = rivalry.room[rivalry.seat], (case.best * ~case.forbidden)[rivalry.triple]
            is_beaten = (ranks(rivalry.seat, strength) >= room) & (room > 0)
            beaten = rivalry.triple[is_beaten], rivalry.detail[rivalry.seat[is_beaten]]
            for (rows, details), with_graph in ((beaten, False), ((clashes.triple, clashes.detail), True)):
                for number in np.unique(details).tolist():
                    rule, broken = kind.rules[number], rows[details == number]
                    count[broken], named[broken] = count[broken] + 1, len(words)
                    words.append(
                        rule.clash if with_graph else f"it conflicts with a stronger candidate, as {rule.words}"
                    )
        return np.minimum(count, _MOST_COUNTED), named, words

    def measure(self) -> Floats:
        return self._breaks[0]

    def witness(self, sign: int) -> Witness:
        return Witness(0 * self._breaks[1], self._breaks[1])

    def _tag(self, tag: int) -> str:
        return self._breaks[2][tag]


class SoftClass(SoftRule):
    name = "soft_class"

    def _counts(self, kind: Rules) -> bool:
        return not super()._counts(kind)
