"""How reliable each extractor has proved, as a whole and on each relation.

Known candidates only compare one relation with another, since anyone can recite the graph.
"""

import numpy as np
from scipy.special import logit

from kgpop.evidence.base import Evidence, LocalEvidence
from kgpop.evidence.case import Case
from kgpop.shapes.arrays import Floats, greatest, numbered, total

_USUAL_AGREEMENT, _FULL_AGREEMENT = 0.7, 0.95


class Contradictions(Evidence):
    name, sign = "contradictions", -1
    against = "its extractor often gives a subject another value than the graph has"

    def measure(self) -> Floats:
        return self.case.testimony.claims.mean(self.case.contradictions.shrunk(0, 20)) * _reliance(self.case)


class Unchecked(Evidence):
    """So that a vote is not trusted just because its extractor could not be caught."""

    name, sign = "unchecked", -1
    against = "the graph can check few of its extractor's values"

    def measure(self) -> Floats:
        case = self.case
        unchecked = 1 - case.testimony.claims.mean(case.contradictions.sureness(20))
        return (1 - case.belief) * unchecked * _reliance(case)


class RelationAgreement(Evidence):
    """Where the graph has a subject's one value: how often the extractor gives that."""

    name, sign = "relation_agreement", 1
    against = "its extractor agrees with the graph less on {relation} than on other relations"
    in_favour = "its extractor agrees with the graph more on {relation} than on other relations"

    def measure(self) -> Floats:
        case, claims = self.case, self.case.testimony.claims
        known = case.known[claims.candidate]
        weight = ((case.known | case.has_other_value) * case.exclusiveness**2 * case.support)[claims.candidate]
        weight = weight * _witnessing(case)
        usual = case.record.by_extractor("agrees", known, weight).shrunk(_USUAL_AGREEMENT, 8)
        own = case.record.by_relation("agrees", known, weight).shrunk(usual, 8)
        return claims.mean(logit(np.minimum(own, _FULL_AGREEMENT)) - logit(np.minimum(usual, _FULL_AGREEMENT)))


class Inventions(Evidence):
    name, sign = "inventions", -1
    against = "its extractor often gives names that are not in the text"

    def measure(self) -> Floats:
        case, claims = self.case, self.case.testimony.claims
        checked, shown = (greatest(claims.of_statement, values) for values in (case.shown.checked, case.shown.ends))
        weight = checked * ~case.known[claims.candidate]
        return claims.mean(case.record.by_extractor("invents", 1 - shown, weight).shrunk(0, 30)) * _reliance(case)


class Coverage(Evidence):
    """A graph that holds many of an extractor's facts would also hold one about an entity that it knows well."""

    name, sign = "coverage", -1
    against = "the graph knows much about its entities, and does not have this"

    def measure(self) -> Floats:
        case = self.case
        roles = case.summed(np.log1p(case.other_roles) * np.where(case.ends.role % 2, 0.5, 1))
        return (1 - case.belief) * case.experience(30) * roles


class Newcomer(LocalEvidence):
    """That explains why the graph lacks a true fact."""

    name, sign = "newcomer", 1
    in_favour = "its subject is new to the graph"

    def measure(self) -> Floats:
        return np.where(self.case.other_roles[: len(self.case.triples)], 0, 1.0)


def _reliance(case: Case) -> Floats:
    """How far a candidate rests on one extractor's word. Repeated votes make up for an unreliable one."""
    return case.repeats ** ((case.belief - 1) / 2)


def _witnessing(case: Case) -> Floats:
    """By claim. The known ones of a relation count for no more than its new ones, about which they are to tell."""
    claims = case.testimony.claims
    group, _ = numbered(claims.extractor, case.triples.relation[claims.candidate])
    known, support = case.known[claims.candidate], case.support[claims.candidate]
    share = np.minimum(total(group, support * ~known) / (total(group, support * known) + 1e-9), 1)
    return np.where(known, share[group], 1)
