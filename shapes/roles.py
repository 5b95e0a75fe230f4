"""A role is a relation and a side. In arrays it is the number `2 * relation + side`."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.terms import local_name


class Side(IntEnum):
    SUBJECT = 0
    OBJECT = 1


class Role(NamedTuple):
    """As a SHACL path, a role leads from an entity that holds it to the values that it has there."""

    relation: str
    side: Side

    @classmethod
    def from_number(cls, number: int, relations: Sequence[str]) -> "Role":
        return cls(relations[number // 2], Side(number % 2))

    def __str__(self) -> str:
        return f"{self.side.name.lower()} of {local_name(self.relation)}"


def role_numbers(relations: Sequence[str]) -> dict[Role, int]:
    return {Role(relation, side): 2 * n + side for n, relation in enumerate(relations) for side in Side}


def shared_roles(old: Sequence[str], new: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The numbers that the same roles have under two lists of relations."""
    numbers = role_numbers(new)
    pairs = [(n, numbers[role]) for role, n in role_numbers(old).items() if role in numbers]
    before, after = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return before, after
