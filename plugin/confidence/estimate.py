"""A model applied to one batch, and corrected by a curator's verdicts on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds
from scipy.sparse import csr_array, hstack

from kgpop.candidates.verdicts import Verdicts
from kgpop.confidence.model import ConfidenceModel
from kgpop.confidence.regression import fit_logistic
from kgpop.evidence import Case, Evidence, evidence_kinds
from kgpop.shapes.arrays import Floats, Ints, numbered

# How far verdicts are expected to move an offset, and a weight as a share of itself.
_OFFSET_SPREAD, _WEIGHT_SPREAD = 0.5, 0.25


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

    def corrected(self, model: ConfidenceModel, verdicts: Verdicts) -> ConfidenceModel:
        """Moved towards the verdicts, the further the more there are. No weight changes its sign."""
        if not len(rows := np.flatnonzero(verdicts.given)):
            return model
        weights, extractors = model.weights_of(self.evidence), sorted(set(self.case.testimony.extractor_names))
        inputs = hstack([csr_array(self.columns[:, rows].T), self._memberships(extractors)[rows]], format="csr")
        offsets = np.ones(inputs.shape[1] - len(weights))
        spread = np.append(_WEIGHT_SPREAD * np.abs(weights) + 0.02, _OFFSET_SPREAD * offsets)
        room = np.append(-0.75 * weights, np.inf * offsets)
        bounds = Bounds(np.where(room <= 0, room, -np.inf), np.where(room > 0, room, np.inf))
        odds = self.odds(model)[rows]
        change = fit_logistic(inputs, verdicts.right[rows], 0.5 / spread**2, offset=odds, bounds=bounds)
        of_weights, (of_all,), of_extractors, of_relations = np.split(
            change, np.cumsum([len(weights), 1, len(extractors)])
        )
        names = (kind.name for kind in self.evidence)
        return replace(
            model,
            weights={**model.weights, **dict(zip(names, (weights + of_weights).tolist(), strict=True))},
            offset=model.offset + float(of_all),
            extractors=_added(dict(model.extractors), extractors, of_extractors),
            relations=_added(dict(model.relations), self._relations, of_relations),
        )

    def _memberships(self, extractors: list[str]) -> csr_array:
        """[candidate, offset]: how much of each offset applies. The first is for all."""
        said, size = self.case.testimony, len(self.case.triples)
        claims, number = said.claims, np.searchsorted(extractors, said.extractor_names)
        share = 1 / np.bincount(claims.candidate)[claims.candidate]
        by_extractor = csr_array((share, (claims.candidate, number[claims.extractor])), (size, len(extractors)))
        by_relation = csr_array((np.ones(size), (np.arange(size), self._relation)))
        return hstack([csr_array(np.ones((size, 1))), by_extractor, by_relation], format="csr")

    @cached_property
    def _relation(self) -> Ints:
        """Numbered among the candidates' own."""
        return numbered(self.case.triples.relation)[0]

    @cached_property
    def _relations(self) -> list[str]:
        return sorted(self.case.graph.numbering.relations_of(self.case.triples))


def _added(offsets: dict[str, float], names: list[str], changes: Floats) -> dict[str, float]:
    changed = zip(names, changes.tolist(), strict=True)
    return offsets | {name: offsets.get(name, 0) + change for name, change in changed if change}
