"""A role is a relation and a side. In arrays it is the number `2 * relation + side`."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.terms import local_name


class Side(IntEnum):
    SUBJECT = 0
    OBJECT = 1

    @property
    def opposite(self) -> "Side":
        return Side.SUBJECT if self else Side.OBJECT


class Fact(NamedTuple):
    """A triple as terms."""

    subject: str
    relation: str
    object: str

    def end(self, side: Side) -> str:
        return self.object if side else self.subject


class Role(NamedTuple):
    """As a SHACL path, a role leads from an entity that holds it to the values that it has there."""

    relation: str
    side: Side

    @classmethod
    def from_number(cls, number: int, relations: Sequence[str]) -> "Role":
        return cls(relations[number // 2], Side(number % 2))

    def __str__(self) -> str:
        return f"{self.side.name.lower()} of {local_name(self.relation)}"

    @property
    def inverse(self) -> "Role":
        return Role(self.relation, self.side.opposite)

    def fact(self, holder: str, value: str) -> Fact:
        return Fact(value, self.relation, holder) if self.side else Fact(holder, self.relation, value)

    @property
    def with_article(self) -> str:
        return f"{'an' if self.side else 'a'} {self}"


def role_numbers(relations: Sequence[str]) -> dict[Role, int]:
    return {Role(relation, side): 2 * n + side for n, relation in enumerate(relations) for side in Side}


def shared_roles(old: Mapping[str, int], new: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The numbers that the same roles have under some numbered relations, and under a list of relations."""
    pairs = np.array([(old[name], n) for n, name in enumerate(new) if name in old], dtype=np.int64).reshape(-1, 2)
    before, after = (2 * pairs.T[:, :, None] + np.arange(2)).reshape(2, -1)
    return before, after
