"""The clues of all kinds that hold for one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kgpop.shapes.arrays import Ints, Mask, marked
from kgpop.shapes.kinds import Clashes, ClueKind, Grade, Rivalry
from kgpop.shapes.kinds.rules import Rule, Rules
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Fact
from kgpop.shapes.triples import Triples, in_parts

K = TypeVar("K", bound=ClueKind)


@dataclass(frozen=True)
class Clues:
    kinds: Sequence[ClueKind]

    @classmethod
    def combine(cls, mined: Sequence[ClueKind], stated: Sequence[ClueKind]) -> "Clues":
        groups = [(kind, [other for other in stated if type(other) is type(kind)]) for kind in mined]
        return cls([one for kind, others in groups for one in (kind.with_stated(others) if others else [kind])])

    def __getitem__(self, kind: type[K]) -> K:
        return next(one for one in self.kinds if isinstance(one, kind))

    def clashes(self, triples: Triples, facts: Neighbourhood) -> tuple[Clashes, Ints]:
        """Those of all kinds, and the kind of each."""
        return _joined([kind.clashes(triples, facts) for kind in self.kinds])

    def are_broken(self, triples: Triples, facts: Neighbourhood) -> Mask:
        """Which triples have a clash."""
        return np.concatenate(in_parts(lambda some: marked(self.clashes(some, facts)[0].triple, len(some)), triples))

    def doubts(self, triples: Triples, facts: Neighbourhood) -> tuple[Clashes, Ints]:
        """The same for the soft rules."""
        return _joined(
            [kind.clashes(triples, facts, Grade.SOFT) if isinstance(kind, Rules) else Clashes() for kind in self.kinds]
        )

    def rivalry(self, triples: Triples, facts: Neighbourhood) -> tuple[Rivalry, Ints]:
        """The seats of all kinds, and the kind of each."""
        by_kind = [kind.rivalry(triples, facts) for kind in self.kinds]
        return Rivalry.joined(by_kind), np.repeat(np.arange(len(by_kind)), [len(one.room) for one in by_kind])

    def overlooked(self, triples: Triples, facts: Neighbourhood) -> Rivalry:
        """The seats of the kinds that may have left some out for a larger set of triples."""
        return Rivalry.joined([Rivalry(), *(kind.rivalry(triples, facts) for kind in self.kinds if kind.is_partial)])

    def conflicts(
        self, triples: Triples, kind: Ints, role: Ints, detail: Ints, facts: Neighbourhood
    ) -> list[list[Fact]]:
        """For triples that break these clues, the facts that each breaks its clue with. A fact may be its own."""
        found: list[list[Fact]] = [[] for _ in kind]
        for number in set(kind.tolist()):
            rows = np.flatnonzero(kind == number)
            for row, own in zip(
                rows, self.kinds[number].conflicts(triples[rows], role[rows], detail[rows], facts), strict=True
            ):
                found[row] = own
        return found

    @property
    def of_rules(self) -> list[Rules]:
        return [kind for kind in self.kinds if isinstance(kind, Rules) and kind.rules]

    @property
    def rules(self) -> list[Rule]:
        return [rule for kind in self.of_rules for rule in kind.rules]

    def allow(self, triples: Triples, facts: Neighbourhood) -> bool:
        """Whether the triples break no hard clue, with each other or with the facts."""
        return not len(triples) or all(
            not len(kind.clashes(triples, facts).triple) and kind.rivalry(triples, facts).is_peaceful
            for kind in self.kinds
        )

    def counts(self, grade: Grade) -> dict[str, int]:
        return {name: count for kind in self.kinds for name, count in kind.counts(grade).items()}


def _joined(by_kind: list[Clashes]) -> tuple[Clashes, Ints]:
    columns = (np.concatenate(column) for column in zip(*(vars(one).values() for one in by_kind), strict=True))
    return Clashes(*columns), np.repeat(np.arange(len(by_kind)), [len(one.triple) for one in by_kind])
