"""Limits: an entity has at most so many values in a role."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgpop.shapes.arrays import Ints, Mask, cells
from kgpop.shapes.kinds.base import UNLIMITED, Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.grading import HARD_EXCEPTIONS, MANY_CASES, SOFT_EXCEPTIONS, SOME_CASES, is_abandoned
from kgpop.shapes.kinds.role_shapes import RoleShape, RoleShapeReader, describe
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Role, role_numbers, shared_roles
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Scope
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import CLUE_KINDS

LARGEST_LIMIT = 5


@dataclass(frozen=True)
class Limits(ClueKind):
    """A clue's detail is its role."""

    relations: Sequence[str]
    hard: Ints
    """The most values that an entity may have in each role."""
    soft: Ints
    stated: tuple[RoleShape, ...] = ()

    @classmethod
    def mine(cls, scope: Scope) -> Self:
        counted = scope.statistics
        hard, soft = counted_limits(counted)
        single_valued = scope.survey.ontology.single_valued
        declared = np.array([(name, side) in single_valued for name in scope.relations for side in (0, 1)], dtype=bool)
        soft[declared] = 1
        hard[declared & ~is_abandoned(counted.sizes - counted.with_at_most(1), counted.sizes)] = 1
        return cls(scope.relations, hard, np.where(soft < hard, soft, UNLIMITED)).only(scope.roles_of(scope.unlisted))

    def only(self, roles: Mask) -> Self:
        return replace(self, hard=np.where(roles, self.hard, UNLIMITED), soft=np.where(roles, self.soft, UNLIMITED))

    def of(self, grade: Grade) -> Ints:
        return self.hard if grade is Grade.HARD else self.soft

    def shacl(self, prefixes: Prefixes) -> Iterator[tuple[Role, str]]:
        for role, n in role_numbers(self.relations).items():
            for grade in reversed(Grade):
                if (limit := int(self.of(grade)[n])) < UNLIMITED:
                    yield role, RoleShape.mined(role, (role,), limit, grade).turtle(prefixes)

    @classmethod
    def read(cls, shapes: ShapeGraph) -> Self | None:
        stated = tuple(dict.fromkeys(RoleShapeReader(shapes, limits=True)))
        number = role_numbers(relations := sorted({shape.target.relation for shape in stated}))
        limits = cls(relations, np.full(len(number), UNLIMITED), np.full(len(number), UNLIMITED), stated)
        for shape in stated:
            np.minimum.at(limits.of(shape.grade), number[shape.target], shape.limit)
        return limits if stated else None

    def with_stated(self, stated: Sequence[Self]) -> list[Self]:
        joined = replace(
            self, hard=self.hard.copy(), soft=self.soft.copy(), stated=sum((one.stated for one in stated), ())
        )
        for other in stated:
            theirs, ours = shared_roles(other.named_relations, self.relations)
            for grade in Grade:
                np.minimum.at(joined.of(grade), ours, other.of(grade)[theirs])
        return [joined]

    @cached_property
    def named_relations(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.relations)}

    def clashes(self, triples: Triples, facts: Neighbourhood) -> Clashes:
        held = triples.holdings
        role, count = held.role[held.holding], _values(triples, facts)[held.holding] - facts.holds(triples)[held.triple]
        full = count >= self.hard[role]
        return Clashes(held.triple[full], role[full], role[full], count[full])

    def rivalry(self, triples: Triples, facts: Neighbourhood) -> Rivalry:
        return Rivalry.of_holdings(triples, np.maximum(self.hard[triples.holdings.role] - _values(triples, facts), 0))

    def wording(self, role: int, detail: int, facts: Neighbourhood) -> Wording:
        own, limit = facts.numbering.role(role), int(self.hard[role])
        stated = (
            shape for shape in self.stated if shape.target == own and (shape.grade, shape.limit) == (Grade.HARD, limit)
        )
        shape = next(stated, None) or RoleShape.mined(own, (own,), limit, Grade.HARD)
        clue = shape.message or describe(own, own, limit)
        clash = f"the graph already gives its {own.side.name.lower()} a value, and {clue}"
        return Wording(clue, clash, shape.name, shape.component, rival=own)

    def counts(self, grade: Grade) -> dict[str, int]:
        limited = self.of(grade) < UNLIMITED
        return {name: int(limited[side::2].sum()) for side, name in enumerate(CLUE_KINDS[3:])}


def counted_limits(counted: Statistics) -> tuple[Ints, Ints]:
    """Hard and soft. A limit shows as a cliff: many entities have just that many values, and next to none has more."""
    hard, soft = np.full((2, len(counted.sizes)), UNLIMITED)
    for limit in range(LARGEST_LIMIT, 0, -1):
        within = counted.with_at_most(limit)
        at, beyond = within - counted.with_at_most(limit - 1), counted.sizes - within
        # How many subjects point at one object is rarely a rule unless it is one.
        at[1::2] *= limit == 1
        hard[(at >= MANY_CASES) & (beyond <= HARD_EXCEPTIONS * (at + beyond))] = limit
        soft[(at >= SOME_CASES) & (beyond <= SOFT_EXCEPTIONS * (at + beyond))] = limit
    return hard, soft


def _values(triples: Triples, facts: Neighbourhood) -> Ints:
    """How many values the graph gives each of the triples' holdings."""
    return cells(facts.values, triples.holdings.entity, triples.holdings.role).astype(np.int64)
