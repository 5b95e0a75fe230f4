"""Triples as integer columns: the form in which evidence and selection see candidates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from kgpop.shapes.arrays import Ints, Mask, numbered, parts, sorted_distinct, stable_order
from kgpop.shapes.spilling import spilled_property
from kgpop.threads import in_parallel

R = TypeVar("R")


@dataclass(frozen=True)
class Holdings:
    """The distinct (entity, role) that some triples have, and the ends of triples that have each."""

    entity: Ints
    role: Ints
    triple: Ints
    """For each end that is an entity: its triple..."""
    holding: Ints
    """...and its holding."""


@dataclass(frozen=True)
class Triples:
    """Nodes below `entities` are entities. The others are literals, which hold no role."""

    subject: Ints
    relation: Ints
    object: Ints
    entities: int

    def __len__(self) -> int:
        return len(self.subject)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Triples":
        return Triples(self.subject[rows], self.relation[rows], self.object[rows], self.entities)

    def end(self, side: int) -> Ints:
        return self.object if side else self.subject

    @cached_property
    def by_relation(self) -> dict[int, Ints]:
        """The rows of each relation."""
        order = stable_order(self.relation)
        relations, starts = np.unique(self.relation[order], return_index=True)
        return dict(zip(relations.tolist(), np.split(order, starts[1:]), strict=False))

    def distinct(self) -> tuple["Triples", Ints]:
        """The distinct triples in sorted order, and the number of each row among them."""
        number, first = numbered(self.subject, self.relation, self.object)
        return self[first], number

    def pairs(self, nodes: int) -> Ints:
        """The sorted codes of its ordered pairs of nodes, and of the reverse of each."""
        forward = sorted_distinct(self.subject * nodes + self.object)
        return sorted_distinct(np.append(forward, forward % nodes * nodes + forward // nodes))

    def counts(self, shape: tuple[int, int]) -> csr_array:
        """[entity, role]: how many of the triples each entity has in each role."""
        held = self.holdings
        return csr_array((np.bincount(held.holding), (held.entity, held.role)), shape=shape)

    @spilled_property
    def holdings(self) -> Holdings:
        linked = np.flatnonzero(self.object < self.entities)
        entity = np.concatenate([self.subject, self.object[linked]])
        role = np.concatenate([2 * self.relation, 2 * self.relation[linked] + 1])
        holding, first = numbered(entity, role)
        return Holdings(entity[first], role[first], np.concatenate([np.arange(len(self)), linked]), holding)


def in_parts(work: Callable[[Triples], R], triples: Triples) -> list[R]:
    return in_parallel(lambda rows: work(triples[rows]), parts(len(triples)))
