"""What moved each confidence, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from kgpop.confidence.estimate import Measurements
from kgpop.evidence import Case, Evidence, Witness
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
    strength: Floats
    """0 where it is not to be named."""
    phrase: Callable[[int, int], str]
    """For a role and a tag."""
    witness: Witness | None = None
    kind: Evidence | None = None


class Remarks:
    """The score, and then the strongest causes for a `favoured` candidate or against another."""

    def __init__(self, measured: Measurements, weights: Floats, shifts: Sequence[Shift], favoured: Mask) -> None:
        self._case, self._favoured, self._causes = measured.case, favoured, list[_Cause]()
        shape = _MOST_NAMED, len(favoured)
        strength, self._named = np.full(shape, _NOTABLE), np.full(shape, -1)
        for cause in (*self._of_evidence(measured, weights), *self._of_shifts(shifts)):
            own, number = cause.strength, np.full(len(favoured), len(self._causes))
            self._causes.append(cause)
            for place in range(_MOST_NAMED):  # an insertion sort in each column
                wins = own > strength[place]
                own, strength[place] = np.where(wins, [strength[place], own], [own, strength[place]])
                number, self._named[place] = np.where(wins, [self._named[place], number], [number, self._named[place]])

    def _of_evidence(self, measured: Measurements, weights: Floats) -> Iterator[_Cause]:
        for kind, weight, column in zip(measured.evidence, weights, measured.columns, strict=True):
            for sign in [1] * bool(kind.in_favour) + [-1] * bool(kind.against):
                strength = np.float32(sign * weight) * column * ((self._favoured == (sign > 0)) | kind.is_clue)
                if (strength > _NOTABLE).any():
                    witness = kind.witness(sign)
                    strength = strength * (witness.tag >= 0) if witness else strength
                    yield _Cause(strength, partial(kind.phrase, sign), witness, kind if sign < 0 else None)

    def _of_shifts(self, shifts: Sequence[Shift]) -> Iterator[_Cause]:
        for shift in shifts:
            for sign, words in ((1, shift.in_favour), (-1, shift.against)):
                yield _Cause(sign * shift.effect * (self._favoured == (sign > 0)), partial(_fixed, words))

    def texts(self) -> pl.Series:
        texts = _scores(self._case)
        for named in self._named:
            side, tag = np.zeros((2, len(named)), dtype=np.int64)
            for number, cause in enumerate(self._causes):
                if cause.witness:
                    rows = named == number
                    side[rows], tag[rows] = cause.witness.side[rows], cause.witness.tag[rows]
            texts += text_by_keys(self._phrase, named, (2 * self._case.triples.relation + side) * (named >= 0), tag)
        return texts

    def _phrase(self, number: int, role: int, tag: int) -> str:
        return f"; {self._causes[number].phrase(role, tag)}" if number >= 0 else ""

    def rivals(self) -> Ints:
        """For each candidate, the one that a named cause sets against it, or -1."""
        rivals = np.full(len(self._favoured), -1)
        for number, cause in enumerate(self._causes):
            is_named = (self._named[0] == number) | ((self._named == number).any(0) & (rivals < 0))
            if cause.kind and is_named.any() and (own := cause.kind.rival()) is not None:
                rivals = np.where(is_named & (own >= 0), own, rivals)
        return rivals


def effects(measured: Measurements, weights: Floats, shifts: Sequence[Shift], rows: Ints) -> dict[str, Floats]:
    """What each kind of evidence, and each shift, added to the log-odds of some candidates."""
    kinds = zip(measured.evidence, weights, measured.columns, strict=True)
    return {kind.name: weight * column[rows] for kind, weight, column in kinds} | {
        one.name: one.effect[rows] for one in shifts
    }


def _fixed(words: str, role: int, tag: int) -> str:
    return words


def _scores(case: Case) -> pl.Series:
    def words(percent: int, is_doubted: bool) -> str:
        if percent < 0:
            return "it has no score"
        doubt = ", which counts for little, as it gives right and wrong ones the same" * is_doubted
        return f"the extractor's best score is {percent / 100}{doubt}"

    said = case.testimony
    percent = greatest(said.candidate, (np.round(100 * said.score) + 1) * said.scored) - 1
    return text_by_keys(words, percent.astype(np.int64), case.belief < 0.5)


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
