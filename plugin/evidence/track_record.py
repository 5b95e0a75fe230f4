"""How each extractor does on what can be checked: in this batch, and in those that a saved model has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kgpop.evidence.testimony import Testimony
from kgpop.shapes.arrays import Floats, Ints, Mask, numbered, total

ANY_RELATION = ""
Tallies = Mapping[tuple[str, str, str], tuple[float, float]]
"""For a check, an extractor and a relation: the weighted sum of the outcomes, and the sum of the weights."""


@dataclass(frozen=True)
class TrackRecord:
    """Values and results are by claim. A claim's own outcome is left out of its result."""

    testimony: Testimony
    relation: Ints
    relation_names: Sequence[str]
    saved: Tallies
    is_replay: bool
    """Whether the saved tallies already count this batch."""
    is_new: Mask
    """By claim. The others have been counted before."""
    tallies: dict[tuple[str, str, str], tuple[float, float]] = field(default_factory=dict)
    """Of this batch alone."""

    def by_extractor(self, check: str, outcome: Floats | Mask, weight: Floats | Mask) -> "Mean":
        names = [(check, name, ANY_RELATION) for name in self.testimony.extractor_names]
        return self._mean(self.testimony.claims.extractor, names, outcome, weight)

    def by_relation(self, check: str, outcome: Floats | Mask, weight: Floats | Mask) -> "Mean":
        extractor = self.testimony.claims.extractor
        group, example = numbered(extractor, self.relation)
        pairs = zip(extractor[example].tolist(), self.relation[example].tolist(), strict=True)
        names = [(check, self.testimony.extractor_names[who], self.relation_names[what]) for who, what in pairs]
        return self._mean(group, names, outcome, weight)

    def _mean(
        self, group: Ints, names: list[tuple[str, str, str]], outcome: Floats | Mask, weight: Floats | Mask
    ) -> "Mean":
        own = np.stack([outcome * weight, weight]).astype(float) * self.is_new
        sums = np.stack([total(group, part, len(names)) for part in own])
        for name, (outcomes, weights) in zip(names, sums.T.tolist(), strict=True):
            before = self.tallies.get(name, (0, 0))
            self.tallies[name] = before[0] + outcomes, before[1] + weights
        saved = np.array([self.saved.get(name, (0, 0)) for name in names]).reshape(-1, 2).T
        sums = np.where(saved[1] > sums[1], saved, sums) if self.is_replay else sums + saved
        others = sums[:, group] - own
        return Mean(others[0], np.maximum(others[1], 0))


@dataclass(frozen=True)
class Mean:
    outcomes: Floats
    weight: Floats

    @property
    def value(self) -> Floats:
        return self.shrunk(0, 1e-9)

    def shrunk(self, usual: float | Floats, imagined: float) -> Floats:
        """As if `imagined` more had the usual outcome, so that a few checks move it little."""
        return (self.outcomes + imagined * usual) / (self.weight + imagined)

    def sureness(self, half: float) -> Floats:
        """From 0 to 1, and 1/2 after so many checks."""
        return self.weight / (self.weight + half)
