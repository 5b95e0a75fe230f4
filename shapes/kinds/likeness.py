"""Which roles exclude each other. Most roles of a sparse graph never meet, so they must also keep unlike company."""

from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import pdtr

from kgpop.shapes.arrays import Floats, Ints, Mask, entries, greatest, total
from kgpop.shapes.kinds.grading import ENOUGH_CASES, HARD_EXCEPTIONS, MANY_CASES, SOFT_EXCEPTIONS, SOME_CASES
from kgpop.shapes.roles import shared_roles
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Scope
from kgpop.threads import ahead

Grades = NDArray[np.int8]
# docs/method.md explains these. Each pair is for a soft and for a hard clue.
_LIKENESS, _SURPLUS_LIKENESS, _CHANCE = (0.05, 0.005), (0.3, 0.2), (0.05, 0.001)
_EXCEPTIONS, _CASES = (SOFT_EXCEPTIONS, HARD_EXCEPTIONS), (SOME_CASES, MANY_CASES)
_DESCRIBED, _FULLY_DESCRIBED = 0.8, 0.9
_NEARLY_ALL, _MOST = 0.8, 0.5
_ROWS_AT_ONCE = 250


def exclusion_grades(scope: Scope) -> Grades:
    """[a, b], for the pairs with a wanted role."""
    there, here = shared_roles(scope.survey.statistics.numbers, scope.relations)
    is_wanted = scope.roles_of(scope.wanted)[here]
    grades = np.zeros((2 * len(scope.relations),) * 2, dtype=np.int8)
    if is_wanted.any():
        company = scope.survey.kept(_Company, partial(_Company, scope.survey.statistics))
        found = company.grades(there[is_wanted])[:, there]
        grades[np.ix_(here[is_wanted], here)], grades[np.ix_(here, here[is_wanted])] = found, found.T
    return grades


class _Company:
    """For each role a row of length 1 with its overlaps. Two roles' likeness is the product of their rows."""

    def __init__(self, counted: Statistics) -> None:
        self._counted, self._graded = counted, dict[int, Grades]()
        sizes, size = counted.sizes.astype(float), len(counted.sizes)
        role, other, shared = entries(counted.overlap, np.arange(size))
        is_other = role != other
        shared = shared * ~(is_other & _is_general(counted, role, other, shared)[other])
        forgiving = shared - (is_other & (sizes[role] >= ENOUGH_CASES))
        surplus = forgiving - sizes[role] * sizes[other] / max(counted.entities, 1)
        self._rows = [_unit_rows(role, other, weights, size) for weights in (shared, forgiving, surplus)]
        self._described = greatest(role, is_other * shared / np.maximum(sizes[role], 1), size)
        """The greatest share of a role's holders that have one other role."""

    def grades(self, roles: Ints) -> Grades:
        missing = np.array([role for role in roles.tolist() if role not in self._graded], dtype=np.int64)
        pieces = (missing[start : start + _ROWS_AT_ONCE] for start in range(0, len(missing), _ROWS_AT_ONCE))
        self._graded.update(zip(missing.tolist(), chain(*ahead(self._graded_rows, pieces)), strict=True))
        return np.stack([self._graded[role] for role in roles.tolist()])

    def _graded_rows(self, roles: Ints) -> Grades:
        counted, sizes = self._counted, self._counted.sizes.astype(np.float32)
        fewer, shared = np.minimum.outer(sizes[roles], sizes), counted.overlap[roles].toarray()
        # How likely two independent roles are to share so few entities.
        expected, chance = np.outer(sizes[roles], sizes) / max(counted.entities, 1), np.ones_like(fewer)
        is_telling = expected > -np.log(_CHANCE[0])
        chance[is_telling] = pdtr(shared[is_telling], expected[is_telling])

        def both(values: Floats, least: float) -> Mask:
            return np.logical_and.outer(values[roles] > least, values > least)

        # Subjects with nothing else tend to come from a source of their own, and then miss other roles by accident.
        is_described = both(np.maximum(self._described, np.arange(len(sizes)) % 2), _DESCRIBED)
        is_full = both(self._described, _FULLY_DESCRIBED)
        is_apart = (shared <= HARD_EXCEPTIONS * fewer) & (fewer >= SOME_CASES)
        may_surprise = (chance < _CHANCE[0]) & (shared <= np.maximum(SOFT_EXCEPTIONS * fewer, 1))
        needed = is_apart, may_surprise & is_described, may_surprise & is_full
        plain, forgiving, surplus = (_likeness(*own, roles) for own in zip(self._rows, needed, strict=True))
        grades = np.zeros(shared.shape, dtype=np.int8)
        for n, likeness in enumerate(_LIKENESS):
            is_unlike = (plain < likeness) & is_apart
            is_near = (forgiving < likeness) & is_described | (surplus < _SURPLUS_LIKENESS[n]) & is_full
            is_borne = shared <= np.maximum(_EXCEPTIONS[n] * fewer, fewer >= ENOUGH_CASES)
            is_surprising = (chance < _CHANCE[n]) & (is_unlike | is_near & is_borne)
            grades[(is_unlike & (fewer >= _CASES[n])) | (is_surprising & (fewer >= SOME_CASES))] = n + 1
        return grades


def _likeness(rows: csr_array, is_needed: Mask, roles: Ints) -> NDArray[np.float32]:
    """[role, any role]. The product is the costly part, so rows and columns that need none are left at 1."""
    own, others = (np.flatnonzero(is_needed.any(axis)) for axis in (1, 0))
    likeness = np.ones(is_needed.shape, dtype=np.float32)
    if len(own):
        likeness[np.ix_(own, others)] = (rows[others] @ rows[roles[own]].T).toarray().T
    return likeness


def _is_general(counted: Statistics, role: Ints, other: Ints, shared: Floats) -> Mask:
    """The roles that nearly everything has, such as a time stamp. One that objects lack is a trait of the subjects."""
    of_objects = total(other, shared * (role % 2), len(counted.sizes))
    is_common = counted.sizes >= _NEARLY_ALL * counted.entities
    return np.asarray(is_common & (of_objects >= _MOST * counted.sizes[1::2].sum()))


def _unit_rows(row: Ints, column: Ints, weights: Floats, size: int) -> csr_array:
    """Roots keep a role's own size from swamping the rest."""
    row, column, weights = row[weights > 0], column[weights > 0], weights[weights > 0]
    scaled = np.sqrt(weights / total(row, weights, size)[row]).astype(np.float32)
    return csr_array((scaled, (row, column)), shape=(size, size))
