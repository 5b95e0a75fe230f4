"""From statistics to clues: the papers' rules, and the default that asks for evidence."""

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.clues import UNLIMITED, Clues, Grade
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.roles import role_numbers
from kgpop.shapes.statistics import Statistics

# The thresholds of the default grading; docs/method.md has them as a table.
SOME_ENTITIES, MANY_ENTITIES = 10, 100
SURPRISING_OVERLAP = 7
SOFT_LIKENESS, HARD_LIKENESS = 0.05, 0.005
SOFT_EXCEPTIONS, HARD_EXCEPTIONS = 0.05, 0.005
# A declaration that the graph breaks more often than this is only a soft clue.
DECLARED_EXCEPTIONS = 0.05
LARGEST_LIMIT = 5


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


def graded_clues(statistics: Statistics, ontology: Ontology, wanted: NDArray[np.bool_]) -> Clues:
    """The default: a clue is hard only on strong evidence, soft on some, and else left out.

    Only pairs with at least one `wanted` role are graded.
    """
    exclusions = _graded_exclusions(statistics, ontology, wanted)
    return _clues(statistics, exclusions, *_graded_limits(statistics, ontology))


def _graded_exclusions(statistics: Statistics, ontology: Ontology, wanted: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Most roles of a sparse graph never overlap by chance, so they must also keep unlike company."""
    exclusions = np.zeros(statistics.overlap.shape, dtype=np.int8)
    roles = np.flatnonzero(statistics.sizes >= SOME_ENTITIES)
    rows = roles[wanted[roles]]
    sizes = statistics.sizes.astype(np.float32)
    # A role's profile is the square root of its overlaps, which keeps its own size from swamping the rest.
    profiles = statistics.overlap.astype(np.float32).sqrt()
    lengths = np.sqrt(statistics.overlap.sum(1)).astype(np.float32)
    own = profiles[rows].toarray()
    likeness = (own @ profiles[roles].toarray().T) / np.outer(lengths[rows], lengths[roles])
    smaller = np.minimum.outer(sizes[rows], sizes[roles])
    # In a small graph, fewer entities suffice when independent roles would surely have met.
    surprising = np.outer(sizes[rows], sizes[roles]) >= SURPRISING_OVERLAP * statistics.entities
    hard = (likeness < HARD_LIKENESS) & ((smaller >= MANY_ENTITIES) | (smaller >= 2 * SOME_ENTITIES) & surprising)
    grades = (own[:, roles] == 0) * ((likeness < SOFT_LIKENESS).astype(np.int8) + hard)
    exclusions[np.ix_(rows, roles)], exclusions[np.ix_(roles, rows)] = grades, grades.T

    a, b = ontology.exclusions(statistics.relations)
    kept = overlap_score(statistics, a, b) <= np.log(DECLARED_EXCEPTIONS)
    exclusions[a, b] = np.where(kept, Grade.HARD, Grade.SOFT)
    return exclusions


def _graded_limits(statistics: Statistics, ontology: Ontology) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A limit shows as a cliff: many entities have just that many values, and next to none has more."""
    hard, soft = np.full((2, len(statistics.sizes)), UNLIMITED)
    for limit in range(LARGEST_LIMIT, 0, -1):
        within = statistics.with_at_most(limit)
        at, beyond = within - statistics.with_at_most(limit - 1), statistics.sizes - within
        # How many subjects point at one object is rarely a rule unless it is one.
        at[1::2] *= limit == 1
        hard[(at >= MANY_ENTITIES) & (beyond <= HARD_EXCEPTIONS * (at + beyond))] = limit
        soft[(at >= SOME_ENTITIES) & (beyond <= SOFT_EXCEPTIONS * (at + beyond))] = limit
    declared = np.array([role in ontology.single_valued for role in role_numbers(statistics.relations)], bool)
    soft[declared] = 1
    hard[declared & (statistics.with_at_most(1) >= (1 - DECLARED_EXCEPTIONS) * statistics.sizes)] = 1
    return hard, np.where(soft < hard, soft, UNLIMITED)
