"""The evidence about one batch, and a model applied to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kgpop.candidates.proposals import Origin
from kgpop.candidates.verdicts import Verdicts
from kgpop.confidence.lessons import Lesson
from kgpop.confidence.model import ConfidenceModel
from kgpop.evidence import Case, evidence_kinds
from kgpop.evidence.measuring import Measure, measure_all
from kgpop.shapes.arrays import Floats, Ints, numbered
from kgpop.shapes.spilling import release


@dataclass(frozen=True)
class Measurements:
    case: Case
    measures: Sequence[Measure]

    @classmethod
    def of(cls, case: Case) -> "Measurements":
        return cls(case, measure_all(evidence_kinds(), case))

    @property
    def columns(self) -> NDArray[np.float32]:
        """[evidence, candidate]"""
        return np.stack([measure.values for measure in self.measures])

    def odds(self, model: ConfidenceModel) -> Floats:
        weights = model.weights_of(evidence_kinds())
        # Added in one order, the sum is the same in a batch of any size.
        weighted = np.zeros(len(self.case.triples))
        for weight, measure in zip(weights, self.measures, strict=True):
            if not measure.is_silent:
                weighted += np.multiply(measure.values, weight, dtype=float)
                release()
        return np.asarray(weighted + self.offsets(model))

    def offsets(self, model: ConfidenceModel) -> Floats:
        claims, names = self.case.testimony.claims, self.case.testimony.extractor_names
        by_extractor = np.array([model.extractors.get(name, 0) for name in names], dtype=float)
        by_relation = np.array([model.relations.get(name, 0) for name in self._relations], dtype=float)
        return np.asarray(model.offset + claims.mean(by_extractor[claims.extractor]) + by_relation[self._relation])

    def lessons(self, verdicts: Verdicts, model: ConfidenceModel) -> list[Lesson]:
        if not verdicts.given.any():
            return []
        case, claims = self.case, self.case.testimony.claims
        rows = np.flatnonzero(verdicts.given & (case.batch.origin < Origin.FACT) & ~case.known)
        is_picked = verdicts.given & np.isnan(verdicts.sampling) & (case.batch.origin != Origin.EXAMPLE)
        left_over = ((self.odds(model) > 0) & ~verdicts.given & ~case.known & case.batch.is_asked).sum() + 1
        picking = is_picked * round((left_over / (left_over + is_picked.sum())) ** 2, 4)
        extractors = case.testimony.extractor_names
        starts, ends = (np.searchsorted(claims.candidate, rows, side) for side in ("left", "right"))
        return [
            Lesson(
                triple,
                bool(verdicts.right[row]),
                not np.isnan(verdicts.sampling[row]),
                {one.kind.name: round(float(one.values[row]), 4) for one in self.measures if one.values[row]},
                [extractors[number] for number in claims.extractor[start:end]],
                float(picking[row]),
            )
            for row, triple, start, end in zip(
                rows, case.graph.numbering.facts(case.triples[rows]), starts, ends, strict=True
            )
        ]

    @cached_property
    def _relation(self) -> Ints:
        """Numbered among the candidates' own."""
        return numbered(self.case.triples.relation)[0]

    @cached_property
    def _relations(self) -> list[str]:
        return sorted(self.case.graph.numbering.relations_of(self.case.triples))
