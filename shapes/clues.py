"""Clues: which roles exclude each other, and how many values a role allows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.roles import Role, Side, role_numbers
from kgpop.shapes.terms import digest, local_name, mint
from kgpop.shapes.vocabulary import CLUE_KINDS, OWN, SH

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
class Shape:
    """A SHACL shape that states clues: holders of `target` have at most `limit` values along `paths`."""

    name: str
    target: Role
    paths: tuple[Role, ...]
    limit: int
    severity: str
    component: str
    """The constraint that SHACL reports. `sh:or` is the form that lets a literal focus node pass."""

    @classmethod
    def mined(cls, target: Role, paths: tuple[Role, ...], limit: int, grade: Grade) -> "Shape":
        words = (local_name(target.relation), target.side.name, "limit" if limit else "excludes", grade.name)
        name = mint(f"{OWN.base}shape:{digest(target.relation, 8)}:", "-".join(words).lower())
        plain = SH.MaxCountConstraintComponent if limit else SH.InConstraintComponent
        component = SH.OrConstraintComponent if target.side is Side.OBJECT else plain
        return cls(f"<{name}>", target, paths, limit, grade.severity, component)


@dataclass(frozen=True)
class Clues:
    relations: Sequence[str]
    exclusions: NDArray[np.int8]
    """[a, b]: the grade of the clue that no entity holds both roles, or 0. Symmetric."""
    limits: dict[Grade, NDArray[np.int64]]
    """The most values that an entity may have in each role."""

    @classmethod
    def from_shapes(cls, shapes: Iterable[Shape], relations: Sequence[str]) -> "Clues":
        number = role_numbers(relations)
        exclusions = np.zeros((len(number), len(number)), dtype=np.int8)
        limits = {grade: np.full(len(number), UNLIMITED) for grade in Grade}
        for shape in shapes:
            grade, target = Grade.from_severity(shape.severity), number[shape.target]
            if shape.limit:
                limits[grade][target] = min(limits[grade][target], shape.limit)
            else:
                others = [number[path] for path in shape.paths]
                strongest = np.maximum(exclusions[target, others], grade)
                exclusions[target, others] = exclusions[others, target] = strongest
        return cls(relations, exclusions, limits)

    def shapes(self) -> Iterator[Shape]:
        """One shape for each role and grade, with every pair under one of its roles."""
        roles = list(role_numbers(self.relations))
        order = np.array([listing_order(n, len(roles)) for n in range(len(roles))])
        for n, role in enumerate(roles):
            for grade in reversed(Grade):
                if self.limits[grade][n] < UNLIMITED:
                    yield Shape.mined(role, (role,), int(self.limits[grade][n]), grade)
                others = np.flatnonzero((self.exclusions[n] == grade) & (order > order[n]))
                if len(others):
                    yield Shape.mined(role, tuple(roles[other] for other in others), 0, grade)

    def __or__(self, other: "Clues") -> "Clues":
        limits = {grade: np.minimum(self.limits[grade], other.limits[grade]) for grade in Grade}
        return Clues(self.relations, np.maximum(self.exclusions, other.exclusions), limits)

    def only(self, pairs: NDArray[np.bool_], limited: NDArray[np.bool_]) -> "Clues":
        """The exclusions of the marked pairs of roles, and the limits of the marked roles."""
        limits = {grade: np.where(limited, self.limits[grade], UNLIMITED) for grade in Grade}
        return Clues(self.relations, self.exclusions * pairs, limits)

    def of_kinds(self, kinds: Iterable[str]) -> "Clues":
        wanted = np.isin(CLUE_KINDS, list(kinds))
        side = (np.arange(len(self.exclusions)) % 2).astype(np.int8)
        return self.only(wanted[side[:, None] + side], wanted[3 + side])

    def counts(self, grade: Grade) -> dict[str, int]:
        """How many clues of each kind have the grade."""
        pairs, limited = self.exclusions == grade, self.limits[grade] < UNLIMITED
        blocks = (pairs[::2, ::2].sum() // 2, pairs[1::2, ::2].sum(), pairs[1::2, 1::2].sum() // 2)
        return dict(zip(CLUE_KINDS, map(int, (*blocks, limited[::2].sum(), limited[1::2].sum())), strict=True))


def listing_order(role: int, roles: int) -> int:
    """A pair is listed under its earlier role. Subjects come first, as they are never literals."""
    return role % 2 * roles + role


def describe(role: Role, other: Role, limit: int) -> str:
    """A clue in a few words. A limit has its own role as `other`."""
    if role != other:
        first, second = sorted((role, other))
        return f"no {first} is {'an' if second.side else 'a'} {second}"
    counted = "subject" if role.side else "object"
    return f"each {role} has at most {limit} {counted}{'s' * (limit != 1)}"
