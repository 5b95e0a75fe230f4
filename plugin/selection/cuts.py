"""Rows that every solution satisfies and a fractional one may not.

Items that need the same flag and exclude each other sum to at most that flag. Without this, half a link
can carry half of each of two readings that no whole link could carry together.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats, adjacency, total

_MOST_ITEMS = 60


class CliqueCuts:
    def __init__(self, problem: Problem) -> None:
        size, self._problem = len(problem), problem
        self._needs = adjacency(problem.implications, size)
        self._items = adjacency(problem.implications[::-1], size)
        self._single_choices = adjacency(problem.members[::-1, problem.limits[problem.members[0]] == 1], size)
        rivals = adjacency(np.hstack([problem.exclusions, problem.exclusions[::-1]]), size)
        self._rivals = {variable: set(others) for variable, others in enumerate(rivals) if others}

    def violated(self, values: Floats, tolerance: float) -> csr_array:
        """Rows with the bound 0."""
        (item, flag), size, listed = self._problem.implications, len(self._problem), values.tolist()
        fractional = values * (values < 1 - tolerance)
        crowded = (total(flag, fractional[item], size) > values[:size] + tolerance) & (
            np.bincount(flag, minlength=size) <= _MOST_ITEMS
        )
        cuts = [
            (clique, shared)
            for shared in np.flatnonzero(crowded).tolist()
            for clique in self._cliques(sorted(self._items[shared], key=lambda n: -listed[n]), listed, tolerance)
            if sum(listed[n] for n in clique) > listed[shared] + tolerance
        ]
        cells = [(row, n, 1) for row, (clique, _) in enumerate(cuts) for n in clique]
        cells += [(row, shared, -1) for row, (_, shared) in enumerate(cuts)]
        rows, columns, signs = np.array(cells, dtype=np.int64).reshape(-1, 3).T
        return csr_array((signs.astype(float), (rows, columns)), shape=(len(cuts), len(values)))

    def _cliques(self, items: list[int], values: list[float], tolerance: float) -> Iterator[list[int]]:
        covered: set[int] = set()
        for seed in items:
            if values[seed] >= tolerance and seed not in covered:
                clique = [seed]
                for other in items:
                    if other != seed and all(self._exclude(other, member) for member in clique):
                        clique.append(other)
                covered.update(clique)
                yield clique

    def _exclude(self, one: int, other: int) -> bool:
        if any(group in self._single_choices[other] for group in self._single_choices[one]):
            return True
        theirs = (other, *self._needs[other])
        return any(n in self._rivals and not self._rivals[n].isdisjoint(theirs) for n in (one, *self._needs[one]))
