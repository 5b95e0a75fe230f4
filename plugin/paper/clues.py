"""The papers' clues, which ask for no more evidence than one threshold."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from kgpop.shapes.arrays import Floats, Ints
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import ClueKind, Grade, clue_kinds
from kgpop.shapes.kinds.base import UNLIMITED
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.kinds.limit import Limits
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Scope
from kgpop.shapes.vocabulary import CLUE_KINDS


def overlap_score(statistics: Statistics, a: Ints, b: Ints) -> Floats:
    """K of Chen et al. 2018, section 3.2: ln((|A∩B|/|A| + |A∩B|/|B|) / 2), for each pair of roles."""
    with np.errstate(divide="ignore"):
        return np.log(statistics.shared(a, b))


def overlap_clues(scope: Scope, threshold: float, unique_share: float, *, soft: bool) -> list[ClueKind]:
    """Chen et al. 2018, section 3.2. In the soft style only roles that never overlap are a hard clue."""
    counted, cells = scope.statistics, scope.statistics.overlap.tocoo()
    below = overlap_score(counted, cells.row, cells.col) < threshold
    unique = counted.with_at_most(1) / np.maximum(counted.facts, 1) > unique_share
    return _clues(scope, below * (Grade.SOFT if soft else Grade.HARD), np.where(unique, 1, UNLIMITED))


def pmi_clues(scope: Scope, threshold: float) -> list[ClueKind]:
    """Chen et al. 2014, section 4.3: roles conflict when ln(|A∩B|·N / (|A|·|B|)) is below the threshold."""
    counted = scope.statistics
    cells, sizes = counted.overlap.tocoo(), counted.sizes.astype(float)
    pmi = np.log(cells.data * float(counted.entities) / (sizes[cells.row] * sizes[cells.col]))
    return _clues(scope, (pmi < threshold) * Grade.HARD, np.full(len(sizes), UNLIMITED))


def _clues(scope: Scope, overlapping: Ints, limits: Ints) -> list[ClueKind]:
    """Hard exclusions between all roles that the graph has, but the given grades where they overlap."""
    present, cells = scope.statistics.sizes > 0, scope.statistics.overlap.tocoo()
    grades = np.outer(present, present).astype(np.int8) * np.int8(Grade.HARD)
    grades[cells.row, cells.col] = overlapping
    np.fill_diagonal(grades, 0)
    nothing_wanted = replace(scope, wanted=())
    return [
        Exclusions(scope.relations, grades * scope.unlisted_pairs),
        Limits(scope.relations, limits, np.full_like(limits, UNLIMITED)).only(scope.roles_of(scope.unlisted)),
        *(kind.mine(nothing_wanted) for kind in clue_kinds() if kind not in (Exclusions, Limits)),
    ]


def only_kinds(clues: Clues, names: Collection[str]) -> Clues:
    """Of the exclusions and limits, those that have one of the first paper's five names."""
    wanted, exclusions = np.isin(CLUE_KINDS, list(names)), clues[Exclusions]
    side = (np.arange(len(exclusions.grades)) % 2).astype(np.int8)
    others = [kind for kind in clues.kinds if not isinstance(kind, Exclusions | Limits)]
    grades = exclusions.grades * wanted[side[:, None] + side]
    return Clues([replace(exclusions, grades=grades), clues[Limits].only(wanted[3 + side]), *others])
