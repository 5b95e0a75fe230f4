"""What mining counts in a graph: the evidence behind every clue."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from kgpop.shapes.roles import shared_roles

# The histogram's last column is far beyond any entity's number of values; a sparse row pays nothing for it.
MOST_VALUES = 2**31 - 1


def tally(rows: ArrayLike, columns: ArrayLike, counts: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A sparse matrix of counts. Repeated cells add up."""
    cells = np.asarray(rows, dtype=np.int64), np.asarray(columns, dtype=np.int64)
    return csr_array((np.broadcast_to(counts, cells[0].shape).astype(np.int64), cells), shape=shape)


def incidence(cells: Sequence[tuple[int, int]], shape: tuple[int, int]) -> csr_array:
    return tally([row for row, _ in cells], [column for _, column in cells], 1, shape)


@dataclass(frozen=True)
class Statistics:
    """Counts by role number. A literal holds no role, so it is in none of the entity counts."""

    relations: Sequence[str]
    entities: int
    """Entities that hold any role."""
    overlap: csr_array
    """[a, b]: entities that hold both roles."""
    cardinality: csr_array
    """[a, n]: entities that have n values in the role."""
    shared_pairs: csr_array
    """[r, b]: pairs (x, y) of relation r where x has the value y in role b. Sampled in large graphs."""

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """Entities in each role."""
        return np.asarray(self.overlap.diagonal())

    @cached_property
    def facts(self) -> NDArray[np.int64]:
        """Triples in which an entity holds each role."""
        cells = self.cardinality.tocoo()
        return np.bincount(cells.row, cells.col * cells.data, len(self.sizes)).astype(np.int64)

    def with_at_most(self, values: int) -> NDArray[np.int64]:
        """Entities of each role that have at most so many values in it."""
        cells = self.cardinality.tocoo()
        return np.bincount(cells.row, (cells.col <= values) * cells.data, len(self.sizes)).astype(np.int64)

    def over(self, relations: Sequence[str]) -> "Statistics":
        """The same counts, numbered by another list of relations."""
        old, new = shared_roles(self.relations, relations)
        move = tally(new, old, 1, (2 * len(relations), len(self.sizes)))
        cells = self.cardinality[old].tocoo()
        return Statistics(
            relations,
            self.entities,
            move @ self.overlap @ move.T,
            tally(new[cells.row], cells.col, cells.data, (2 * len(relations), MOST_VALUES)),
            move[::2, ::2] @ self.shared_pairs @ move.T,
        )

    def revised(self, before: "Statistics", after: "Statistics") -> "Statistics":
        """These counts once a part of the graph, counted as `before`, has become `after`."""
        return Statistics(
            self.relations,
            self.entities - before.entities + after.entities,
            self.overlap - before.overlap + after.overlap,
            self.cardinality - before.cardinality + after.cardinality,
            (self.shared_pairs - before.shared_pairs + after.shared_pairs).maximum(0),
        )

    @classmethod
    def from_profiles(cls, relations: Sequence[str], values: csr_array, pairs: csr_array) -> "Statistics":
        """Count from `values[entity, role]`, and from `pairs[pair, role]`, the roles that link each pair."""
        held, cells = (values > 0).astype(np.int64), values.tocoo()
        present = cells.data > 0
        return cls(
            relations,
            int(np.count_nonzero(np.diff(held.indptr))),
            (held.T @ held).tocsr(),
            tally(cells.col[present], cells.data[present], 1, (values.shape[1], MOST_VALUES)),
            (pairs.T @ pairs).tocsr()[::2],
        )
