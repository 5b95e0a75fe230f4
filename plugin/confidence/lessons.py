"""Correct a model by a curator's verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds
from scipy.sparse import csr_array, hstack

from kgpop.confidence.model import ConfidenceModel
from kgpop.confidence.regression import fit_logistic, own_influence
from kgpop.evidence import evidence_kinds
from kgpop.shapes.arrays import Floats
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import digest

# How far verdicts are expected to move each weight, as a share of itself and beyond that, and all of them together.
_WEIGHT_SHARE, _WEIGHT_SPREAD, _SCALE_SPREAD = 0.4, 0.25, 0.3
# The same for the offsets: that of all candidates, an extractor's, and a relation's.
_COMMON_SPREAD, _EXTRACTOR_SPREAD, _RELATION_SPREAD = 1.0, 0.5, 1.0
# Someone who picks candidates by hand may mark only the errors, or only the others. An offset of their own, which
# is then dropped, takes that up.
_PICKING_SPREAD = 10


@dataclass(frozen=True)
class Lesson:
    """A verdict, and what the model saw in its candidate."""

    triple: Fact
    is_right: bool
    was_asked: bool
    evidence: Mapping[str, float]
    extractors: Sequence[str]
    picking: float
    """From 0 to 1: how much freedom there was in choosing it."""

    @cached_property
    def name(self) -> str:
        return digest(f"{' '.join(self.triple)} {self.is_right}", 12)


class Lessons:
    def __init__(self, lessons: Iterable[Lesson] = ()) -> None:
        self._lessons = {lesson.triple: lesson for lesson in lessons}
        self._last: tuple[object, Correction] | None = None

    def untaught(self, lessons: list[Lesson]) -> list[Lesson]:
        """A verdict keeps the evidence that it was first seen with."""
        return [
            one
            for one in lessons
            if one.triple not in self._lessons or self._lessons[one.triple].is_right != one.is_right
        ]

    def plus(self, lessons: Sequence[Lesson]) -> "Lessons":
        return Lessons([*self._lessons.values(), *lessons]) if lessons else self

    def applied_to(self, model: ConfidenceModel) -> "Correction":
        """Moved towards the verdicts that it has not learned yet. Its record plays no part."""
        if not self._lessons:
            return Correction(model, {})
        if not self._last or self._last[0] is not model.weights:
            learned = set(model.verdicts)
            new = [lesson for _, lesson in sorted(self._lessons.items()) if lesson.name not in learned]
            self._last = model.weights, _corrected(model, new) if new else Correction(model, {})
        corrected, influence = self._last[1]
        return Correction(replace(corrected, record=model.record, batches=model.batches), influence)


class Correction(NamedTuple):
    model: ConfidenceModel
    influence: Mapping[Fact, float]
    """What the answer to each question has added to the log-odds of its own candidate."""


def _corrected(model: ConfidenceModel, lessons: list[Lesson]) -> Correction:
    """By a regression that is pulled towards no change. No weight changes its sign."""
    kinds, is_right = evidence_kinds(), np.array([lesson.is_right for lesson in lessons])
    weights = model.weights_of(kinds)
    evidence = np.array([[lesson.evidence.get(kind.name, 0) for kind in kinds] for lesson in lessons], dtype=float)
    extractors, by_extractor = _shares([lesson.extractors for lesson in lessons])
    relations, by_relation = _shares([[lesson.triple.relation] for lesson in lessons])
    blocks: list[tuple[Floats | csr_array, Floats | list[float], Floats | float]] = [
        # the inputs, their weights so far, and their spread
        (evidence, weights, _WEIGHT_SHARE * np.abs(weights) + _WEIGHT_SPREAD),
        ((evidence @ weights)[:, None], [0], _SCALE_SPREAD),
        (np.ones((len(lessons), 1)), [model.offset], _COMMON_SPREAD),
        (np.array([[lesson.picking] for lesson in lessons]), [0], _PICKING_SPREAD),
        (by_extractor, [model.extractors.get(name, 0) for name in extractors], _EXTRACTOR_SPREAD),
        (by_relation, [model.relations.get(name, 0) for name in relations], _RELATION_SPREAD),
    ]
    inputs = hstack([csr_array(block) for block, _, _ in blocks], format="csr")
    before = np.concatenate([own for _, own, _ in blocks])
    pull = np.concatenate([np.broadcast_to(0.5 / np.square(spread), len(own)) for _, own, spread in blocks])
    room = np.concatenate([-0.75 * weights, [-0.2], np.full(len(before) - len(weights) - 1, np.nan)])
    bounds = Bounds(np.where(room <= 0, room, -np.inf), np.where(room > 0, room, np.inf))
    after = before + fit_logistic(inputs, is_right, pull, offset=inputs @ before, bounds=bounds)
    own, (scale,), (offset,), _, of_extractors, of_relations = np.split(
        after, np.cumsum([len(one[1]) for one in blocks])[:-1]
    )
    corrected = replace(
        model,
        weights=_with(model.weights, [kind.name for kind in kinds], own + scale * weights),
        offset=float(offset),
        extractors=_with(model.extractors, extractors, of_extractors),
        relations=_with(model.relations, relations, of_relations),
        verdicts=(*model.verdicts, *(lesson.name for lesson in lessons)),
    )
    asked = np.flatnonzero([lesson.was_asked for lesson in lessons])
    influence = own_influence(inputs, is_right, pull, after, asked).tolist()
    return Correction(corrected, {lessons[n].triple: shift for n, shift in zip(asked, influence, strict=True)})


def _shares(groups: list[Sequence[str]]) -> tuple[list[str], csr_array]:
    """The names, and [lesson, name]: how much of each one's offset applies."""
    number = {name: n for n, name in enumerate(sorted({name for own in groups for name in own}))}
    row, column, share = zip(
        *((n, number[name], 1 / len(own)) for n, own in enumerate(groups) for name in own), strict=True
    )
    return list(number), csr_array((share, (row, column)), (len(groups), len(number)))


def _with(old: Mapping[str, float], names: list[str], values: Floats) -> dict[str, float]:
    return {**old, **dict(zip(names, values.tolist(), strict=True))}
