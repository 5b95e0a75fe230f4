"""Exclusions: no entity holds both of two roles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.arrays import Ints, Mask, cells, entries, matches
from kgpop.shapes.kinds.base import Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.grading import is_abandoned
from kgpop.shapes.kinds.likeness import exclusion_grades
from kgpop.shapes.kinds.role_shapes import RoleShape, RoleShapeReader, describe
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Role, role_numbers, shared_roles
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.survey import Scope
from kgpop.shapes.terms import local_name
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import CLUE_KINDS

_LOOP = -1


@dataclass(frozen=True)
class Exclusions(ClueKind):
    """A clue's detail is the other role, or _LOOP for a triple that holds both roles at one entity."""

    relations: Sequence[str]
    grades: NDArray[np.int8]
    """[a, b]: the grade of the clue between two roles, or 0. Symmetric."""
    stated: tuple[RoleShape, ...] = ()
    """The shapes that the clues were read from."""
    sources: tuple["Exclusions", ...] = ()
    """The stated clues that were added to these."""

    @classmethod
    def mine(cls, scope: Scope) -> Self:
        grades, counted, ontology = exclusion_grades(scope), scope.statistics, scope.survey.ontology
        a, b = ontology.implications(scope.relations)
        grades[a, b] = grades[b, a] = 0
        a, b = ontology.exclusions(scope.relations)
        both, fewer = cells(counted.overlap, a, b).astype(np.int64), np.minimum(counted.sizes[a], counted.sizes[b])
        grades[a, b] = np.where(is_abandoned(both, fewer), Grade.SOFT, Grade.HARD)
        np.fill_diagonal(grades, 0)
        return cls(scope.relations, grades * scope.unlisted_pairs)

    def shapes(self) -> Iterator[RoleShape]:
        """One shape for each role and grade, with every pair under one of its roles."""
        roles = list(role_numbers(self.relations))
        order = _listing_order(np.arange(len(roles)), len(roles))
        for n, role in enumerate(roles):
            for grade in reversed(Grade):
                if len(others := np.flatnonzero((self.grades[n] == grade) & (order > order[n]))):
                    yield RoleShape.mined(role, tuple(roles[other] for other in others), 0, grade)

    def shacl(self, prefixes: Prefixes) -> Iterator[tuple[Role, str]]:
        return ((shape.target, shape.turtle(prefixes)) for shape in self.shapes())

    @classmethod
    def read(cls, shapes: ShapeGraph) -> Self | None:
        stated = tuple(dict.fromkeys(RoleShapeReader(shapes, limits=False)))
        relations = sorted({role.relation for shape in stated for role in (shape.target, *shape.paths)})
        number = role_numbers(relations)
        grades = np.zeros((len(number), len(number)), dtype=np.int8)
        for shape in stated:
            target, others = number[shape.target], [number[path] for path in shape.paths]
            grades[target, others] = grades[others, target] = np.maximum(grades[target, others], shape.grade)
        return cls(relations, grades, stated) if stated else None

    def with_stated(self, stated: Sequence[Self]) -> list[Self]:
        grades = self.grades.copy()
        for other in stated:
            theirs, ours = (np.ix_(roles, roles) for roles in shared_roles(other.named_relations, self.relations))
            grades[ours] = np.maximum(grades[ours], other.grades[theirs])
        return [replace(self, grades=grades, sources=tuple(stated))]

    @cached_property
    def named_relations(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.relations)}

    def loops(self, triples: Triples) -> Mask:
        """A loop holds both of its roles at one entity, and so can break a clue alone."""
        own_roles = self.grades[2 * triples.relation, 2 * triples.relation + 1]
        return np.asarray((triples.subject == triples.object) & (own_roles == Grade.HARD))

    def clashes(self, triples: Triples, facts: Neighbourhood) -> Clashes:
        held = triples.holdings
        holding, other, count = entries(facts.values, held.entity)
        broken = self.grades[held.role[holding], other] == Grade.HARD
        end, row = matches(held.holding, holding[broken])
        loops = np.flatnonzero(self.loops(triples))
        return Clashes(
            np.append(held.triple[end], loops),
            np.append(held.role[held.holding[end]], 2 * triples.relation[loops]),
            np.append(other[broken][row], np.full(len(loops), _LOOP)),
            np.append(count[broken][row], np.zeros(len(loops))).astype(np.int64),
        )

    def rivalry(self, triples: Triples, facts: Neighbourhood) -> Rivalry:
        return self.between(triples, Grade.HARD)

    def between(self, triples: Triples, grade: Grade) -> Rivalry:
        held = triples.holdings
        a, b = matches(held.entity, held.entity)
        excluded = (a < b) & (self.grades[held.role[a], held.role[b]] == grade)
        return Rivalry.of_holdings(triples, rivals=np.stack([a, b])[:, excluded])

    def wording(self, role: int, detail: int, facts: Neighbourhood) -> Wording:
        other = role + 1 if detail == _LOOP else detail
        own, rival = facts.numbering.role(role), facts.numbering.role(other)
        shape = self._shape_for(role, other)
        clue = shape.message or describe(own, rival, 0)
        if detail == _LOOP:
            return Wording(clue, f"its subject is also its object, and {clue}", shape.name, shape.component)
        side, name = own.side.name.lower(), local_name(own.relation)
        clash = (
            f"its {side} is {rival.with_article} in the graph, and {shape.message or f'{side}s of {name} never are'}"
        )
        return Wording(clue, clash, shape.name, shape.component, shape.severity, rival)

    def _shape_for(self, *numbers: int) -> RoleShape:
        grade, ordered = Grade(self.grades[numbers]), sorted(numbers, key=lambda n: (n % 2, n))
        target, path = (Role.from_number(n, self.relations) for n in ordered)
        stated = (
            shape
            for source in self.sources
            for one, other in ((target, path), (path, target))
            for shape in source._by_target.get(one, ())
            if shape.grade == grade and other in shape.paths
        )
        return next(stated, None) or RoleShape.mined(target, (path,), 0, grade)

    @cached_property
    def _by_target(self) -> dict[Role, list[RoleShape]]:
        shapes = defaultdict(list)
        for shape in self.stated:
            shapes[shape.target].append(shape)
        return shapes

    def counts(self, grade: Grade) -> dict[str, int]:
        pairs = self.grades == grade
        blocks = pairs[::2, ::2].sum() // 2, pairs[1::2, ::2].sum(), pairs[1::2, 1::2].sum() // 2
        return dict(zip(CLUE_KINDS, map(int, blocks), strict=False))


def _listing_order(role: Ints, roles: int) -> Ints:
    """A pair is listed under its earlier role. Subjects come first, as they are never literals."""
    return role % 2 * roles + role
