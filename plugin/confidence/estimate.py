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
from kgpop.evidence import Case, Evidence, evidence_kinds
from kgpop.shapes.arrays import Floats, Ints, numbered


@dataclass(frozen=True)
class Measurements:
    case: Case
    evidence: Sequence[Evidence]
    columns: NDArray[np.float32]
    """[evidence, candidate]"""

    @classmethod
    def of(cls, case: Case) -> "Measurements":
        evidence = [kind(case) for kind in evidence_kinds()]
        columns = np.empty((len(evidence), len(case.triples)), dtype=np.float32)
        for column, kind in zip(columns, evidence, strict=True):
            column[:] = kind.measure()
        return cls(case, evidence, columns)

    def odds(self, model: ConfidenceModel) -> Floats:
        weights = model.weights_of(self.evidence)
        # Added in one order, the sum is the same in a batch of any size.
        weighted = sum(weight * column.astype(float) for weight, column in zip(weights, self.columns, strict=True))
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
        names, extractors = [kind.name for kind in self.evidence], case.testimony.extractor_names
        starts, ends = (np.searchsorted(claims.candidate, rows, side) for side in ("left", "right"))
        return [
            Lesson(
                triple,
                bool(verdicts.right[row]),
                not np.isnan(verdicts.sampling[row]),
                {
                    name: round(value, 4)
                    for name, value in zip(names, self.columns[:, row].tolist(), strict=True)
                    if value
                },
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
