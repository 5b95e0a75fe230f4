"""How well an entity fits a role, by its tags: its other roles and its classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from kgpop.shapes.arrays import Floats, Ints, cells, entries, greatest, numbered, strongest, total
from kgpop.shapes.neighbourhood import Neighbourhood

_TAGS_AT_ONCE = 2_000_000
_IMAGINED = 0.3
DIRECTIONS = (1, -1, -1, 1, 1, 1, -1, 0)
"""Whether each measure speaks for a fact or against it."""


@dataclass(frozen=True)
class Fit:
    """For each of some ends."""

    measures: Floats
    """[end, measure]"""
    lift: Floats
    """The mean over its tags of ln(entities that have the tag and the role / those that would by chance)..."""
    reversed_lift: Floats
    """...the same for the opposite role..."""
    oddest: Ints
    """...and the tag that speaks most against the role, or -1."""


@dataclass(frozen=True)
class Tags:
    facts: Neighbourhood

    @cached_property
    def _held(self) -> csr_array:
        return (hstack([self.facts.values, self.facts.classes], format="csr") > 0).astype(np.float32)

    @cached_property
    def _sizes(self) -> Floats:
        return np.asarray(self._held.sum(0), dtype=float)

    @cached_property
    def _overlap(self) -> csr_array:
        return (self._held[:, : self.facts.values.shape[1]].T @ self._held).tocsr()

    def fit(self, entity: Ints, role: Ints, hidden: Ints) -> Fit:
        """As if each entity had no `hidden` tag, and were in none of the counts."""
        alike, example = numbered(role, entity, hidden)
        part = np.diff(self._held.indptr)[entity[example]].cumsum() // _TAGS_AT_ONCE
        parts = np.split(example, np.flatnonzero(np.diff(part)) + 1)
        found = np.vstack([self._measured(entity[rows], role[rows], hidden[rows]) for rows in parts])[alike]
        return Fit(found[:, :-1], found[:, 0], found[:, 1], found[:, -1].astype(np.int64))

    def _measured(self, entity: Ints, role: Ints, hidden: Ints) -> Floats:
        end, tag, _ = entries(self._held, entity)
        is_visible = (tag != hidden[end]) & (tag != role[end])
        end, tag, size = end[is_visible], tag[is_visible], len(entity)
        tags, others = np.bincount(end, minlength=size), self._sizes[tag] - 1

        def lifts(role: Ints) -> tuple[Floats, Floats]:
            distinct, row = np.unique(role, return_inverse=True)
            both = self._overlap[distinct].toarray()[row[end], tag] - cells(self._held, entity, role)[end]
            by_chance = others * (self._sizes[role] / self.facts.numbering.entities)[end]
            return np.log((both + _IMAGINED) / (by_chance + _IMAGINED)), both

        (lift, both), (reversed_lift, _) = lifts(role), lifts(role ^ 1)
        against, oddest = strongest(end, -lift, tag, size)
        means = (total(end, values, size) / np.maximum(tags, 1) for values in (lift, reversed_lift, both == 0))
        strongest_for = (
            greatest(end, values, size) for values in (lift, both / (others + 2), both / self._sizes[role][end].clip(1))
        )
        return np.column_stack([*means, *strongest_for, against, tags, oddest])
