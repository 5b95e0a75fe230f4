"""What moved each confidence, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgpop.evidence import Case, Witness
from kgpop.evidence.measuring import Measure
from kgpop.shapes.arrays import Floats, Ints, Mask, greatest
from kgpop.shapes.numbering import text_by_keys

_NOTABLE = 0.25
_MOST_NAMED = 2


@dataclass(frozen=True)
class Shift:
    """What moved the log-odds besides the evidence."""

    name: str
    effect: Floats
    in_favour: str
    against: str


@dataclass(frozen=True)
class _Cause:
    values: NDArray[np.floating[Any]]
    weight: float
    sign: int
    is_clue: bool
    phrase: Callable[[int, int], str]
    """For a role and a tag."""
    witness: Witness | None = None
    rival: Ints | None = None


class Remarks:
    """The score, and then the strongest causes for a `favoured` candidate or against another."""

    def __init__(
        self, case: Case, measures: Sequence[Measure], weights: Floats, shifts: Sequence[Shift], favoured: Mask
    ) -> None:
        said = case.testimony
        self._percent = (greatest(said.candidate, (np.round(100 * said.score) + 1) * said.scored) - 1).astype(np.int8)
        self._is_doubted, self._relation, self._favoured = case.belief < 0.5, case.triples.relation, favoured
        # A case keeps all that it has worked out, so the words come from a fresh one.
        self._causes = [*_of_evidence(Case(case.batch, case.context), measures, weights), *_of_shifts(shifts)]
        self._phrase = cache(partial(_phrase, self._causes))

    def __call__(self, rows: Ints) -> tuple[pl.Series, Ints]:
        """For some candidates the words, and the other candidate that a named cause sets against each, or -1."""
        texts, rivals = text_by_keys(_score, self._percent[rows], self._is_doubted[rows]), np.full(len(rows), -1)
        for named in self._named(rows):
            side, tag = np.zeros((2, len(rows)), dtype=np.int64)
            for number in np.flatnonzero(np.bincount(named + 1)[1:]).tolist():
                if (cause := self._causes[number]).witness:
                    own = np.flatnonzero(named == number)
                    side[own], tag[own] = cause.witness.side[rows[own]], cause.witness.tag[rows[own]]
                if cause.rival is not None:
                    rivals = np.where((named == number) & (rivals < 0), cause.rival[rows], rivals)
            texts += text_by_keys(self._phrase, named, (2 * self._relation[rows] + side) * (named >= 0), tag)
        return texts, rivals

    def _named(self, rows: Ints) -> Ints:
        """[place, row]: the numbers of the strongest causes, or -1."""
        shape, favoured = (_MOST_NAMED, len(rows)), self._favoured[rows]
        strength, named = np.full(shape, _NOTABLE), np.full(shape, -1)
        for number, cause in enumerate(self._causes):
            own = cause.weight * cause.values[rows]
            is_notable = (own > strength[-1]) & ((favoured == (cause.sign > 0)) | cause.is_clue)
            if not len(at := np.flatnonzero(is_notable & (cause.witness.tag[rows] >= 0 if cause.witness else True))):
                continue
            own, numbers = own[at], np.full(len(at), number)
            for place in range(_MOST_NAMED):  # an insertion sort in each column
                wins = own > (held := strength[place, at])
                own, strength[place, at] = np.where(wins, [held, own], [own, held])
                numbers, named[place, at] = np.where(wins, [named[place, at], numbers], [numbers, named[place, at]])
        return named


def _of_evidence(case: Case, measures: Sequence[Measure], weights: Floats) -> Iterator[_Cause]:
    for measure, weight in zip(measures, weights.tolist(), strict=True):
        for sign in () if measure.is_silent else measure.kind.worded_signs():
            phrase, rival = partial(measure.kind(case).phrase, sign), measure.rival if sign < 0 else None
            witness = measure.witnesses.get(sign)
            yield _Cause(measure.values, sign * weight, sign, measure.kind.is_clue, phrase, witness, rival)


def _of_shifts(shifts: Sequence[Shift]) -> Iterator[_Cause]:
    for shift in shifts:
        for sign, words in ((1, shift.in_favour), (-1, shift.against)):
            yield _Cause(shift.effect, sign, sign, False, partial(_fixed, words))


def effects(measures: Sequence[Measure], weights: Floats, shifts: Sequence[Shift], rows: Ints) -> dict[str, Floats]:
    """What each kind of evidence, and each shift, added to the log-odds of some candidates."""
    of_evidence = {one.kind.name: weight * one.values[rows] for one, weight in zip(measures, weights, strict=True)}
    return of_evidence | {one.name: one.effect[rows] for one in shifts}


def _phrase(causes: Sequence[_Cause], number: int, role: int, tag: int) -> str:
    return f"; {causes[number].phrase(role, tag)}" if number >= 0 else ""


def _fixed(words: str, role: int, tag: int) -> str:
    return words


def _score(percent: int, is_doubted: bool) -> str:
    if percent < 0:
        return "it has no score"
    doubt = ", which counts for little, as it gives right and wrong ones the same" * is_doubted
    return f"the extractor's best score is {percent / 100}{doubt}"


def advice(case: Case, favoured: Mask) -> list[str]:
    """What would help, where there is so little to go by that most candidates stay in doubt."""
    said, unsure = case.testimony, (case.belief < 0.5) & ~case.known & ~case.forbidden & case.batch.is_asked
    if (favoured & unsure).sum() * 4 >= unsure.sum():
        return []
    helps = ["the extractor's scores"] * (not said.scored.any())
    helps += ["each statement's text (--texts)"] * (not case.shown.checked.any())
    helps += ["a second extractor"] * (len(said.extractor_names) < 2)
    helps += ["a larger batch, or a model of earlier ones (--save-model)"] * bool(case.experience(100).mean() < 0.5)
    helps += ["verdicts on some of them (--questions)"]
    count = f"{unsure.sum():,} new candidates have no score that tells them apart"
    return [f"{count}, and most have too little else for them; these would help: {', '.join(helps)}"]
