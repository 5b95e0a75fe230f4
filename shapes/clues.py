"""The clues of all kinds that hold for one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kgpop.shapes.arrays import Ints
from kgpop.shapes.kinds import Clashes, ClueKind, Grade, Rivalry
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.triples import Triples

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
        parts = [kind.clashes(triples, facts) for kind in self.kinds]
        columns = (np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True))
        return Clashes(*columns), np.repeat(np.arange(len(parts)), [len(part.triple) for part in parts])

    def rivalry(self, triples: Triples, facts: Neighbourhood) -> tuple[Rivalry, Ints]:
        """The seats of all kinds, and the kind of each."""
        parts = [kind.rivalry(triples, facts) for kind in self.kinds]
        seats = [len(part.room) for part in parts]
        shifted = [
            (part.triple, part.seat + start, part.role, part.room, part.detail, part.rivals + start)
            for part, start in zip(parts, np.cumsum([0, *seats]), strict=False)
        ]
        return Rivalry(*map(np.hstack, zip(*shifted, strict=True))), np.repeat(np.arange(len(parts)), seats)

    def allow(self, triples: Triples, facts: Neighbourhood) -> bool:
        """Whether the triples break no hard clue, with each other or with the facts."""
        return not len(triples) or all(
            not len(kind.clashes(triples, facts).triple) and kind.rivalry(triples, facts).is_peaceful
            for kind in self.kinds
        )

    def counts(self, grade: Grade) -> dict[str, int]:
        return {name: count for kind in self.kinds for name, count in kind.counts(grade).items()}
