"""Agreement between independent sources, and between extractors."""

import numpy as np

from kgpop.evidence.base import Evidence
from kgpop.evidence.case import Case
from kgpop.evidence.testimony import VOTE
from kgpop.shapes.arrays import Floats, beyond_best, greatest, numbered, total

_MANY_STATEMENTS = 6


class Repeats(Evidence):
    name, sign = "repeats", 1
    in_favour = "several sources or extractors state it"

    def measure(self) -> Floats:
        return np.log(np.minimum(self.case.repeats, _MANY_STATEMENTS))


class Extractors(Evidence):
    name, sign = "extractors", 1
    in_favour = "several extractors agree on it"

    def measure(self) -> Floats:
        return beyond_best(self.case.testimony.claims.candidate, _votes(self.case))


class Dissent(Evidence):
    name, sign = "dissent", -1
    against = "other extractors give its subject other {relation} values, and not this one"

    def measure(self) -> Floats:
        claims, slot = self.case.testimony.claims, self.case.slot
        votes, (answer, example) = _votes(self.case), numbered(slot[claims.candidate], claims.extractor)
        answering = total(slot[claims.candidate[example]], greatest(answer, votes))
        return np.log((answering[slot] + 0.2) / (total(claims.candidate, votes) + 0.2))


class Inconsistency(Evidence):
    name, sign = "inconsistency", -1
    against = "other sources about the same pair do not say so"

    def measure(self) -> Floats:
        case, said = self.case, self.case.testimony
        about_pair = said.count_sources(case.pair[said.candidate])[case.pair]
        same_source, example = numbered(said.candidate, said.source)
        return np.log(about_pair / (1 + beyond_best(said.candidate[example], greatest(same_source, case.strength))))


class Chance(Evidence):
    """Two names that are everywhere will meet somewhere."""

    name, sign = "chance", -1
    against = "its entities are in many sources, and few of those state it"

    def measure(self) -> Floats:
        said, triples = self.case.testimony, self.case.triples
        candidate, source = said.candidate[said.source >= 0], said.source[said.source >= 0]
        node, source = np.append(triples.subject[candidate], triples.object[candidate]), np.tile(source, 2)
        sources = np.bincount(node[numbered(node, source)[1]], minlength=len(self.case.graph.numbering.nodes))
        stating = np.bincount(candidate[numbered(candidate, source[: len(candidate)])[1]], minlength=len(triples))
        return np.log((np.minimum(sources[triples.subject], sources[triples.object]) + 0.5) / (stating + 0.5))


class Crowd(Evidence):
    name, sign = "crowd", -1
    against = "its source has more entities than is usual, to be paired wrongly"

    def measure(self) -> Floats:
        case, said = self.case, self.case.testimony
        answer, _ = numbered(said.passage, said.extractor)
        answers = np.tile(answer, 2)
        nodes = np.append(case.triples.subject[said.candidate], case.triples.object[said.candidate])
        size = np.log(np.maximum(np.bincount(answers[numbered(answers, nodes)[1]]), 2))[answer]
        claim, has_source = said.claims.of_statement, said.source >= 0
        statements = total(claim, has_source)
        mean = total(claim, size * has_source) / np.maximum(statements, 1)
        usual = case.record.by_extractor(
            "entities in a source", mean, (statements > 0) & case.anchored[said.claims.candidate]
        ).shrunk(mean, 5)
        return -np.log(greatest(said.candidate, np.exp(-np.maximum(size - usual[claim], 0) * has_source)))


def _votes(case: Case) -> Floats:
    """By claim: 1, or less for a low score."""
    return np.minimum(greatest(case.testimony.claims.of_statement, case.scores) / VOTE, 1)
