"""What mining counts in a graph: the grounds for every clue."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from kgpop.shapes.arrays import Floats, Ints, cells, entries, total
from kgpop.shapes.columns import strings
from kgpop.shapes.roles import Role, shared_roles

# The histogram's last column is far beyond any entity's number of values; a sparse row pays nothing for it.
MOST_VALUES = 2**31 - 1
_FEWEST_MIRRORED = 10
_MATRICES, _ARRAYS = ("overlap", "cardinality", "shared_pairs"), ("data", "indices", "indptr")


def tally(rows: ArrayLike, columns: ArrayLike, counts: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A sparse matrix of counts. Repeated cells add up."""
    places = np.asarray(rows, dtype=np.int64), np.asarray(columns, dtype=np.int64)
    return csr_array((np.broadcast_to(counts, places[0].shape).astype(np.int64), places), shape=shape)


def incidence(places: Sequence[tuple[int, int]], shape: tuple[int, int]) -> csr_array:
    return tally([row for row, _ in places], [column for _, column in places], 1, shape)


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
    def sizes(self) -> Ints:
        """Entities in each role."""
        return np.asarray(self.overlap.diagonal())

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.relations)}

    @cached_property
    def _histogram(self) -> tuple[Ints, Ints, Floats]:
        return entries(self.cardinality, np.arange(len(self.sizes)))

    @cached_property
    def facts(self) -> Ints:
        """Triples in which an entity holds each role."""
        role, values, entities = self._histogram
        return total(role, values * entities, len(self.sizes)).astype(np.int64)

    @cached_property
    def triples(self) -> int:
        return int(self.facts[::2].sum())

    def with_at_most(self, most: int) -> Ints:
        """Entities of each role that have at most so many values in it."""
        role, values, entities = self._histogram
        return total(role, (values <= most) * entities, len(self.sizes)).astype(np.int64)

    def number(self, role: Role) -> int:
        return 2 * self.numbers[role.relation] + role.side

    def facts_of(self, relation: str) -> int:
        return int(self.facts[2 * self.numbers[relation]]) if relation in self.numbers else 0

    def literal_facts(self, relation: str) -> int:
        return relation in self.numbers and self.facts_of(relation) - int(self.facts[2 * self.numbers[relation] + 1])

    def beyond(self, role: Role, most: int) -> tuple[int, int]:
        """How many of the role's holders have more values than that, and how many it has."""
        values, entities = self._row(self.cardinality, self.number(role) if role.relation in self.numbers else None)
        return int(entities[values > most].sum()), int(entities.sum())

    def partners(self, role: Role, least: int) -> list[Role]:
        """The roles that at least so many of its holders have."""
        others, entities = self._row(self.overlap, self.number(role) if role.relation in self.numbers else None)
        return [Role.from_number(other, self.relations) for other in np.sort(others[entities >= least]).tolist()]

    def pairs_in(self, role: Role, other: Role) -> int:
        """How many pairs of an entity and a value the two roles have in common."""
        if other.relation not in self.numbers:
            return 0
        others, pairs = self._row(self.shared_pairs, self.numbers.get(role.relation))
        return int(pairs[others == self.number(other) ^ role.side].sum())

    def mirrors(self, role: Role, share: float) -> list[Role]:
        """The roles on the opposite side that have this share of its pairs, and have it in turn."""
        others, pairs = self._row(self.shared_pairs, self.numbers.get(role.relation))
        is_likely = (others % 2 == 1) & (pairs >= max(share * self.pairs_in(role, role), _FEWEST_MIRRORED))
        likely = (Role.from_number(other ^ role.side, self.relations) for other in np.sort(others[is_likely]).tolist())
        return [other for other in likely if self.pairs_in(other, role) >= share * self.pairs_in(other, other)]

    @staticmethod
    def _row(matrix: csr_array, row: int | None) -> tuple[Ints, Ints]:
        """Its columns and values. A relation that was not counted has none."""
        within = slice(0) if row is None else slice(*matrix.indptr[row : row + 2])
        return matrix.indices[within], matrix.data[within]

    def shared(self, a: Ints, b: Ints) -> Floats:
        """For each pair of roles, the mean share of their entities that hold both."""
        sizes = np.maximum(self.sizes, 1)
        return cells(self.overlap, a, b) * (1 / sizes[a] + 1 / sizes[b]) / 2

    def over(self, relations: Sequence[str]) -> "Statistics":
        """The same counts, numbered by another list of relations."""
        if list(relations) == list(self.relations):
            return self
        old, new = shared_roles(self.numbers, relations)
        roles, renumbered = 2 * len(relations), np.full(len(self.sizes), -1)
        renumbered[old] = new

        def moved(matrix: csr_array, rows: Ints, new_rows: Ints, height: int) -> csr_array:
            row, column, count = entries(matrix, rows)
            kept = renumbered[column] >= 0
            return tally(new_rows[row[kept]], renumbered[column[kept]], count[kept], (height, roles))

        role, values, entities = entries(self.cardinality, old)
        return Statistics(
            relations,
            self.entities,
            moved(self.overlap, old, new, roles),
            tally(new[role], values, entities, (roles, MOST_VALUES)),
            moved(self.shared_pairs, old[::2] // 2, new[::2] // 2, len(relations)),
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

    def to_table(self) -> pl.DataFrame:
        """One row of lists."""
        matrices = {name: getattr(self, name) for name in _MATRICES}
        arrays = {f"{name} {part}": getattr(matrix, part) for name, matrix in matrices.items() for part in _ARRAYS}
        columns = [strings(self.relations, "relations"), *map(pl.Series, arrays, arrays.values())]
        return pl.DataFrame([*(column.implode() for column in columns), pl.Series("entities", [self.entities])])

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> "Statistics":
        row = {column.name: column[0] for column in table.get_columns()}
        roles = 2 * len(relations := row["relations"].to_list())
        matrices = (
            csr_array(tuple(row[f"{name} {part}"].to_numpy(writable=True) for part in _ARRAYS), shape)
            for name, shape in zip(_MATRICES, ((roles, roles), (roles, MOST_VALUES), (roles // 2, roles)), strict=True)
        )
        return cls(relations, row["entities"], *matrices)

    @classmethod
    def from_profiles(cls, relations: Sequence[str], values: csr_array, pairs: csr_array) -> "Statistics":
        """Count from `values[entity, role]`, and from `pairs[pair, role]`, the roles that link each pair."""
        held, counts = (values > 0).astype(np.int64), values.tocoo()
        present = counts.data > 0
        return cls(
            relations,
            int(np.count_nonzero(np.diff(held.indptr))),
            (held.T @ held).tocsr(),
            tally(counts.col[present], counts.data[present], 1, (values.shape[1], MOST_VALUES)),
            (pairs.T @ pairs).tocsr()[::2],
        )
