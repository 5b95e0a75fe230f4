"""From statistics to clues: the papers' rules, and the default that asks for evidence."""

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.clues import UNLIMITED, Clues, Grade
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.roles import role_numbers
from kgpop.shapes.statistics import Statistics


def overlap_score(statistics: Statistics, a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.float64]:
    """K of Chen et al. 2018, section 3.2: ln((|A∩B|/|A| + |A∩B|/|B|) / 2), for each pair of roles."""
    if not len(a):
        return np.zeros(0)
    sizes = np.maximum(statistics.sizes, 1)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(statistics.overlap[a, b] * (1 / sizes[a] + 1 / sizes[b]) / 2))


def overlap_clues(statistics: Statistics, threshold: float, unique_share: float, *, soft: bool) -> Clues:
    """Chen et al. 2018, section 3.2. In the soft style only roles that never overlap are a hard clue."""
    cells = statistics.overlap.tocoo()
    below = overlap_score(statistics, cells.row, cells.col) < threshold
    exclusions = _disjoint_roles(statistics, below * (Grade.SOFT if soft else Grade.HARD))
    unique = statistics.with_at_most(1) / np.maximum(statistics.facts, 1) > unique_share
    return _clues(statistics, exclusions, np.where(unique, 1, UNLIMITED))


def pmi_clues(statistics: Statistics, threshold: float) -> Clues:
    """Chen et al. 2014, section 4.3: roles conflict when ln(|A∩B|·N / (|A|·|B|)) is below the threshold."""
    cells, sizes = statistics.overlap.tocoo(), statistics.sizes.astype(float)
    pmi = np.log(cells.data * float(statistics.entities) / (sizes[cells.row] * sizes[cells.col]))
    return _clues(statistics, _disjoint_roles(statistics, (pmi < threshold) * Grade.HARD), UNLIMITED)


def _disjoint_roles(statistics: Statistics, overlapping: NDArray[np.int64]) -> NDArray[np.int8]:
    """Hard clues between all roles that the graph has, but the given grades where they overlap."""
    present, cells = statistics.sizes > 0, statistics.overlap.tocoo()
    exclusions = np.outer(present, present).astype(np.int8) * np.int8(Grade.HARD)
    exclusions[cells.row, cells.col] = overlapping
    return exclusions


def _clues(
    statistics: Statistics,
    exclusions: NDArray[np.int8],
    hard_limits: NDArray[np.int64] | int,
    soft_limits: NDArray[np.int64] | int = UNLIMITED,
) -> Clues:
    np.fill_diagonal(exclusions, 0)
    roles = len(exclusions)
    limits = {Grade.HARD: np.full(roles, hard_limits), Grade.SOFT: np.full(roles, soft_limits)}
    return Clues(statistics.relations, exclusions, limits)


def graded_clues(statistics: Statistics, ontology: Ontology) -> Clues:
    raise NotImplementedError
