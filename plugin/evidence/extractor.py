"""How high, how often and how consistently the extractor said it."""

import numpy as np
from scipy.special import logit

from kgpop.evidence.base import Evidence
from kgpop.shapes.arrays import Floats, greatest, numbered, total


class Score(Evidence):
    name, prior, untrained = "score", 0.4, 1

    def measure(self) -> Floats:
        return np.asarray(logit(np.clip(self.case.best, 0.01, 0.995)))


class Strength(Evidence):
    """The score again, on a scale that tells the low ones apart."""

    name, prior = "strength", 0.7

    def measure(self) -> Floats:
        return np.log(self.case.best)


class LinkScore(Evidence):
    name, prior = "link", 1
    against = "its entity links are uncertain"

    def measure(self) -> Floats:
        said = self.case.statements
        return np.log(np.maximum(greatest(said.candidate, said.link_score), 1e-4))


class Repeats(Evidence):
    name, prior, untrained = "repeats", 0.3, 0.3
    in_favour = "several statements support it"

    def measure(self) -> Floats:
        return np.log(self.case.mass / self.case.best)


class Consistency(Evidence):
    name, prior, untrained = "consistency", 0.4, 1
    against = "other sentences about the same pair do not say so"

    def measure(self) -> Floats:
        case, said = self.case, self.case.statements
        has_source = said.sentence >= 0
        pair = case.pair[said.candidate[has_source]]
        by_pair = np.bincount(pair[numbered(pair, said.sentence[has_source])[1]], minlength=len(case.graph.pairs))
        # A statement with no source speaks only of its own triple.
        sentences = by_pair[case.pair] + np.bincount(said.candidate[~has_source], minlength=len(case.pair))
        return np.minimum(np.log(case.mass / sentences / case.best), 0)


class Frequency(Evidence):
    """Whether the extractor says this relation of everything."""

    name, prior = "frequency", -0.2

    def measure(self) -> Floats:
        relation, mass = self.case.triples.relation, self.case.mass
        return np.asarray(np.log(total(relation, mass)[relation] / mass.sum()))
