"""Exclusions: no entity holds both of two roles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.arrays import Ints, Mask, entries, matches
from kgpop.shapes.kinds.base import Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.role_shapes import RoleShape, RoleShapeReader, describe
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Role, role_numbers, shared_roles
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.survey import Scope
from kgpop.shapes.terms import local_name
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import CLUE_KINDS

# docs/method.md has these thresholds as a table.
SOME_ENTITIES, MANY_ENTITIES = 10, 100
SURPRISING_OVERLAP = 7
SOFT_LIKENESS, HARD_LIKENESS = 0.05, 0.005
# A declaration that the graph breaks more often than this is only a soft clue.
DECLARED_EXCEPTIONS = 0.05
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
        grades = _grades_by_likeness(scope)
        a, b = scope.survey.ontology.exclusions(scope.relations)
        grades[a, b] = np.where(scope.statistics.shared(a, b) <= DECLARED_EXCEPTIONS, Grade.HARD, Grade.SOFT)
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
        clue, shape = describe(own, rival, 0), self._shape_for(role, other)
        if detail == _LOOP:
            return Wording(clue, f"its subject is also its object, and {clue}", shape.name, shape.component)
        side, name = own.side.name.lower(), local_name(own.relation)
        clash = f"its {side} is {rival.with_article} in the graph, and {side}s of {name} never are"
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


def _grades_by_likeness(scope: Scope) -> NDArray[np.int8]:
    """Most roles of a sparse graph never overlap by chance, so they must also keep unlike company."""
    counted = scope.survey.statistics
    there, here = shared_roles(counted.numbers, scope.relations)
    is_large = counted.sizes[there] >= SOME_ENTITIES
    columns, here = there[is_large], here[is_large]
    is_wanted = scope.roles_of(scope.wanted)[here]
    rows, grades = columns[is_wanted], np.zeros((2 * len(scope.relations),) * 2, dtype=np.int8)

    profiles = counted.profiles[rows].toarray()
    likeness = (counted.profiles[columns] @ profiles.T).T
    row_sizes, column_sizes = (counted.sizes[roles].astype(np.float32) for roles in (rows, columns))
    smaller = np.minimum.outer(row_sizes, column_sizes)
    # In a small graph, fewer entities suffice when independent roles would surely have met.
    surprising = np.outer(row_sizes, column_sizes) >= SURPRISING_OVERLAP * counted.entities
    is_hard = (likeness < HARD_LIKENESS) & ((smaller >= MANY_ENTITIES) | (smaller >= 2 * SOME_ENTITIES) & surprising)
    found = (profiles[:, columns] == 0) * ((likeness < SOFT_LIKENESS).astype(np.int8) + is_hard)
    grades[np.ix_(here[is_wanted], here)], grades[np.ix_(here, here[is_wanted])] = found, found.T
    return grades
