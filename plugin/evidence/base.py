"""What a kind of evidence is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kgpop.evidence.case import Case
from kgpop.evidence.comparison import Comparison
from kgpop.shapes.arrays import Floats, Ints, pick, strongest
from kgpop.shapes.terms import local_name


@dataclass(frozen=True)
class Witness:
    """For each candidate, the end and the tag that did most for some evidence. The tag is -1 where none did."""

    side: Ints
    tag: Ints

    @classmethod
    def strongest_end(cls, case: Comparison, strength: Floats, tag: Ints) -> "Witness":
        """From a strength and a tag for each end."""
        _, end = strongest(case.ends.triple, strength, np.arange(len(tag)), len(case.triples))
        return cls(case.ends.role[end] % 2, pick(tag, end))

    @classmethod
    def none(cls, size: int) -> "Witness":
        return cls(np.zeros(size, dtype=np.int8), np.full(size, -1, dtype=np.int32))

    @classmethod
    def joined(cls, pieces: Sequence["Witness"]) -> "Witness":
        return cls(np.concatenate([piece.side for piece in pieces]), np.concatenate([piece.tag for piece in pieces]))

    def narrowed(self) -> "Witness":
        return Witness(self.side.astype(np.int8), self.tag.astype(np.int32))


class Evidence(ABC):
    """Something that speaks for or against candidates. It is 0 where it has nothing to say."""

    name: ClassVar[str]
    sign: ClassVar[float]
    """Which way it points. For a model that was fitted without it, also the log-odds that one unit adds."""
    is_clue: ClassVar[bool] = False
    """Whether it is named even if the candidate is accepted."""
    against: ClassVar[str | None] = None
    """What a reason says where it lowers a confidence. It may use {side}, {relation} and {tag}."""
    in_favour: ClassVar[str | None] = None

    def __init__(self, case: Case) -> None:
        self.case = case

    @classmethod
    def worded_signs(cls) -> list[int]:
        return [1] * bool(cls.in_favour) + [-1] * bool(cls.against)

    @abstractmethod
    def measure(self) -> Floats:
        """A value for each candidate."""

    def witness(self, sign: int) -> Witness | None:
        """What raised, for the sign 1, or lowered each confidence, if the wording names that."""
        return None

    def rival(self) -> Ints | None:
        """For each candidate, the other one that speaks against it, or -1."""
        return None

    def phrase(self, sign: int, role: int, tag: int) -> str:
        template, own = self.in_favour if sign > 0 else self.against, self.case.graph.numbering.role(role)
        assert template is not None
        return template.format(side=own.side.name.lower(), relation=local_name(own.relation), tag=self._tag(tag))

    def _tag(self, tag: int) -> str:
        return self.case.graph.tag_words(tag)


class LocalEvidence(Evidence):
    """It depends only on a candidate's triple and on the graph, so it can be measured for any part of a batch."""

    case: Comparison  # type: ignore[assignment]

    def __init__(self, case: Comparison) -> None:
        self.case = case
