"""How sure the extractor and the linker were. Every reason gives the score, so these need few words."""

import numpy as np
from scipy.special import logit

from kgpop.evidence.base import Evidence
from kgpop.shapes.arrays import Floats, greatest

HIGH_SCORE = 0.9


class Score(Evidence):
    name, sign = "score", 1

    def measure(self) -> Floats:
        return np.asarray(logit(np.clip(self.case.best, 0.5, HIGH_SCORE)))


class LowScore(Evidence):
    name, sign = "low_score", 1

    def measure(self) -> Floats:
        return np.asarray(logit(np.minimum(self.case.best, 0.5)))


class HighScore(Evidence):
    """The last tenth of the scale means less than it claims."""

    name, sign = "high_score", 1

    def measure(self) -> Floats:
        return np.asarray(logit(np.maximum(self.case.best, HIGH_SCORE)) - logit(HIGH_SCORE))


class Vote(Evidence):
    """What it is worth that an extractor says it at all."""

    name, sign = "vote", 1

    def measure(self) -> Floats:
        return 1 - self.case.belief


class Link(Evidence):
    name, sign = "doubtful_link", -1
    against = "its entity links are uncertain"

    def measure(self) -> Floats:
        said = self.case.batch.statements
        return -np.log(np.maximum(greatest(said.candidate, said.link_belief), 1e-3))
