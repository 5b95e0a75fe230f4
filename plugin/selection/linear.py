"""A problem as a linear program: maximise c·x for A·x ≤ b and x in [0, 1], in as tight a form as is cheap."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from kgpop.selection.problem import Problem, connect
from kgpop.selection.reductions import worth
from kgpop.shapes.arrays import Floats, Ints, Mask, marked, matches, numbered


@dataclass(frozen=True)
class Program:
    """The problem's variables come first, then one for each penalised pair."""

    objective: Floats
    matrix: csr_array
    bounds: Floats

    @cached_property
    def _by_column(self) -> csc_array:
        return self.matrix.tocsc()

    def on(self, columns: Ints) -> tuple["Program", Ints]:
        """The program on some columns, and the rows that they are in."""
        cells = self._by_column[:, columns].tocoo()
        rows, row = np.unique(cells.row, return_inverse=True)
        matrix = csr_array((cells.data, (row, cells.col)), shape=(len(rows), len(columns)))
        return Program(self.objective[columns], matrix, self.bounds[rows]), rows

    def with_rows(self, rows: csr_array) -> "Program":
        """The program with more rows, whose bound is 0."""
        return Program(
            self.objective, vstack([self.matrix, rows], format="csr"), np.pad(self.bounds, (0, rows.shape[0]))
        )

    def bound(self, prices: Floats) -> float:
        """By weak duality no solution is worth more than this, whatever the prices of the rows."""
        return float(prices @ self.bounds + np.maximum(self.objective - self.matrix.T @ prices, 0).sum())

    def neighbours(self, columns: Mask) -> Mask:
        """The columns that share a row with the marked ones."""
        pattern = abs(self.matrix)
        return np.asarray(pattern.T @ (pattern @ columns) > 0)

    def components(self) -> Ints:
        cells, (height, width) = self.matrix.tocoo(), self.matrix.shape
        return connect(np.stack([cells.col, width + cells.row]), width + height)[:width]


@dataclass(frozen=True)
class Relaxation:
    values: Floats
    prices: Floats
    """The dual value of each row."""


def linear_program(problem: Problem) -> Program:
    width = len(problem) + len(problem.costs)
    blocks = [*_implications_and_groups(problem, width), _exclusions(problem, width), _penalties(problem, width)]
    matrices, bounds = zip(*blocks, strict=True)
    objective = np.concatenate([problem.weights, -problem.costs])
    return Program(objective, vstack(matrices, format="csr"), np.concatenate(bounds).astype(float))


def _ones(rows: Ints, columns: Ints, height: int, width: int) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(height, width))


def _each(columns: Ints, width: int) -> csr_array:
    return _ones(np.arange(len(columns)), columns, len(columns), width)


def _implications_and_groups(problem: Problem, width: int) -> Iterator[tuple[csr_array, Ints]]:
    """Items that share a flag and a single-choice group get one row, Σ item ≤ flag, which is tighter."""
    (item, flag), (group, member) = problem.implications, problem.members
    single = np.flatnonzero(problem.limits[group] == 1)
    need, seat = matches(item, member[single])
    bundle, first = numbered(group[single][seat], flag[need])
    sizes, bundle_group = np.bincount(bundle), group[single][seat][first]
    bundles = _ones(bundle, item[need], len(first), width) - _each(flag[need][first], width)
    yield bundles[sizes > 1], np.zeros(np.count_nonzero(sizes > 1), dtype=np.int64)
    alone = ~marked(need[sizes[bundle] > 1], len(item))
    yield _each(item[alone], width) - _each(flag[alone], width), np.zeros(alone.sum(), dtype=np.int64)
    implied = marked(bundle_group[(sizes > 1) & (sizes == np.bincount(group)[bundle_group])], len(problem.limits))
    yield _ones(group, member, len(problem.limits), width)[~implied], problem.limits[~implied]


def _exclusions(problem: Problem, width: int) -> tuple[csr_array, Ints]:
    order = np.argsort(-worth(problem), kind="stable")
    cliques = list(_clique_cover(np.argsort(order)[problem.exclusions]))
    rows = np.repeat(np.arange(len(cliques)), [len(clique) for clique in cliques])
    columns = order[np.fromiter(chain.from_iterable(cliques), dtype=np.int64)]
    return _ones(rows, columns, len(cliques), width), np.ones(len(cliques), dtype=np.int64)


def _clique_cover(edges: Ints) -> Iterator[list[int]]:
    """Maximal cliques that cover every edge, grown from the lowest nodes."""
    neighbours: dict[int, set[int]] = defaultdict(set)
    for a, b in zip(*edges.tolist(), strict=True):
        neighbours[a].add(b)
        neighbours[b].add(a)
    uncovered = {node: set(others) for node, others in neighbours.items()}
    for node in sorted(neighbours):
        while uncovered[node]:
            clique, common = [node], neighbours[node]
            while common:
                clique.append(min(common & uncovered[node] or common))
                common = common & neighbours[clique[-1]]
            for member in clique:
                uncovered[member].difference_update(clique)
            yield clique


def _penalties(problem: Problem, width: int) -> tuple[csr_array, Ints]:
    both = _each(problem.penalised[0], width) + _each(problem.penalised[1], width)
    return both - _each(np.arange(len(problem), width), width), np.ones(len(problem.costs), dtype=np.int64)
