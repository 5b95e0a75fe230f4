"""Measure every kind of evidence, and keep only what reasons and pages need of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kgpop.evidence.base import Evidence, LocalEvidence, Witness
from kgpop.evidence.case import Case
from kgpop.evidence.comparison import Comparison
from kgpop.shapes.arrays import Ints, parts
from kgpop.shapes.spilling import release, spilled
from kgpop.workers import results


@dataclass(frozen=True)
class Measure:
    kind: type[Evidence]
    values: NDArray[np.float32]
    witnesses: dict[int, Witness]
    """By sign, where the kind has any."""
    rival: Ints | None

    @property
    def is_silent(self) -> bool:
        return not any(self.values.strides)

    @classmethod
    def of(cls, evidence: Evidence) -> "Measure":
        values = np.ascontiguousarray(evidence.measure(), dtype=np.float32)
        if is_silent := not values.any():  # as when there are no texts, or just one extractor
            values = np.broadcast_to(np.float32(0), len(values))
        signs = () if is_silent else evidence.worded_signs()
        witnesses = {sign: spilled(found.narrowed()) for sign in signs if (found := evidence.witness(sign))}
        rival = evidence.rival() if -1 in signs else None
        release()
        return spilled(cls(type(evidence), values, witnesses, None if rival is None else rival.astype(np.int32)))

    @classmethod
    def joined(cls, pieces: Sequence["Measure"]) -> "Measure":
        kind, size = pieces[0].kind, sum(len(piece.values) for piece in pieces)
        if all(piece.is_silent for piece in pieces):
            return cls(kind, np.broadcast_to(np.float32(0), size), {}, None)
        witnesses = {
            sign: spilled(Witness.joined([one.witnesses.get(sign) or Witness.none(len(one.values)) for one in pieces]))
            for sign in {sign for piece in pieces for sign in piece.witnesses}
        }
        return cls(kind, spilled(np.concatenate([piece.values for piece in pieces])), witnesses, None)


def measure_all(kinds: Sequence[type[Evidence]], case: Case) -> list[Measure]:
    """The local kinds take a large batch in parts, which go to the graph's workers if it has any."""
    measures, pieces = {}, parts(len(case.triples))
    if len(pieces) > 1:
        local = [kind for kind in kinds if issubclass(kind, LocalEvidence)]
        jobs = (partial(_measure_part, local, case.part(rows)) for rows in pieces)
        by_kind = zip(*results(jobs, case.context.graph.workers), strict=True)
        measures = {measure.kind: measure for measure in map(Measure.joined, by_kind)}
    return [measures.get(kind) or Measure.of(kind(case)) for kind in kinds]


def _measure_part(kinds: Sequence[type[LocalEvidence]], part: Comparison) -> list[Measure]:
    return [Measure.of(kind(part)) for kind in kinds]
