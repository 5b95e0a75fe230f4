"""What a kind of clue is, and the forms in which it tells selection what cannot be."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, partial
from typing import ClassVar, Self

import numpy as np

from kgpop.shapes.arrays import Ints, nothing
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Fact, Role
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.survey import Scope
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import SH

UNLIMITED = 2**31 - 1


class Grade(IntEnum):
    SOFT = 1
    HARD = 2

    @classmethod
    def from_severity(cls, severity: str) -> "Grade":
        return cls.HARD if severity == SH.Violation else cls.SOFT

    @property
    def severity(self) -> str:
        return SH.Violation if self is Grade.HARD else SH.Warning


@dataclass(frozen=True)
class Clashes:
    """One row for each hard clue that a triple breaks on its own, or together with facts."""

    triple: Ints = field(default_factory=nothing)
    role: Ints = field(default_factory=nothing)
    """The triple's role at the end where it breaks the clue."""
    detail: Ints = field(default_factory=nothing)
    """Any number by which the kind can tell the clue later, to word it."""
    facts: Ints = field(default_factory=nothing)
    """How many facts it breaks the clue with. Of several clues, the one with the fewest is named."""


@dataclass(frozen=True)
class Rivalry:
    """Which triples cannot be accepted together.

    Triples take *seats*. A seat has room for so many of them, and two rival seats cannot both be taken.
    """

    triple: Ints = field(default_factory=nothing)
    """For each taking of a seat, the triple..."""
    seat: Ints = field(default_factory=nothing)
    """...and the seat."""
    role: Ints = field(default_factory=nothing)
    """For each seat, the role in which triples take it..."""
    room: Ints = field(default_factory=nothing)
    """...how many may..."""
    detail: Ints = field(default_factory=nothing)
    """...and the detail of the clue that is broken by a triple which loses to one of them."""
    rivals: Ints = field(default_factory=lambda: nothing(2))

    @classmethod
    def of_holdings(cls, triples: Triples, room: Ints | int = UNLIMITED, rivals: Ints | None = None) -> "Rivalry":
        """A seat for each role of each entity, with the role as its detail."""
        held = triples.holdings
        seats = held.role, np.broadcast_to(room, held.role.shape), held.role
        return cls(held.triple, held.holding, *seats, nothing(2) if rivals is None else rivals)

    @classmethod
    def joined(cls, parts: Sequence["Rivalry"]) -> "Rivalry":
        """The seats of each part after those of the one before."""
        starts = np.cumsum([0, *(len(part.room) for part in parts)])
        shifted = [
            (part.triple, part.seat + start, part.role, part.room, part.detail, part.rivals + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        return cls(*map(np.hstack, zip(*shifted, strict=True)))

    @property
    def is_peaceful(self) -> bool:
        """Whether all of the triples can be accepted together."""
        return not self.rivals.size and bool((np.bincount(self.seat, minlength=len(self.room)) <= self.room).all())


@dataclass(frozen=True)
class Wording:
    clue: str
    """The clue, as a clause that can follow "as"."""
    clash: str
    """Why a triple breaks it on its own or with the graph."""
    shape: str
    component: str
    severity: str = SH.Violation
    rival: Role | None = None
    """The role in which the entity has the fact that the triple clashes with..."""
    rival_value: str | None = None
    """...and that fact's value, if it matters which."""


class ClueKind(ABC):
    """All clues of one kind. A mined one serves the relations of its scope; one that was read serves any batch."""

    is_partial: ClassVar[bool] = False
    """Whether `rivalry` may leave out some seats, so long as it is not peaceful for triples that break a clue."""

    @classmethod
    @abstractmethod
    def mine(cls, scope: Scope) -> Self: ...

    @abstractmethod
    def shacl(self, prefixes: Prefixes) -> Iterator[tuple[Role, str]]:
        """The clues as shapes in Turtle, each with the role that it targets."""

    @classmethod
    def read(cls, shapes: ShapeGraph) -> Self | None:
        """Take this kind's constraints out of a shapes file. pySHACL checks those that no kind takes."""
        return None

    def with_stated(self, stated: Sequence[Self]) -> list[Self]:
        """These mined clues together with some that a user gave."""
        return [self, *stated]

    @abstractmethod
    def clashes(self, triples: Triples, facts: Neighbourhood) -> Clashes:
        """A triple that the facts hold does not clash with itself."""

    def rivalry(self, triples: Triples, facts: Neighbourhood) -> Rivalry:
        return Rivalry()

    @abstractmethod
    def wording(self, role: int, detail: int, facts: Neighbourhood) -> Wording: ...

    def conflicts(self, triples: Triples, role: Ints, detail: Ints, facts: Neighbourhood) -> list[list[Fact]]:
        """For triples that break these clues, the facts that each breaks its clue with."""
        word = cache(partial(self.wording, facts=facts))
        wordings = list(map(word, role.tolist(), detail.tolist()))
        entities = facts.numbering.nodes.gather(np.where(role % 2, triples.object, triples.subject)).to_list()
        asked = list({(entity, one.rival) for entity, one in zip(entities, wordings, strict=True) if one.rival})
        held = dict(zip(asked, facts.facts_at(asked), strict=True))

        def opposed(entity: str, one: Wording) -> list[Fact]:
            if one.rival and one.rival_value:
                return [one.rival.fact(entity, one.rival_value)]
            return held[entity, one.rival] if one.rival else []

        return list(map(opposed, entities, wordings))

    def counts(self, grade: Grade) -> dict[str, int]:
        """How many clues have the grade, by the names under which `mine` reports them."""
        return {}

    @property
    def named_relations(self) -> Collection[str]:
        """The relations whose values it needs to know of, beyond those that are mined."""
        return ()
