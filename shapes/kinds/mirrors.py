"""Symmetric and inverse relations. No candidate breaks one: a missing reverse is only a gap, which `validate` shows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.grading import SOFT_EXCEPTIONS, tally_in_words
from kgpop.shapes.kinds.groups import View
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.roles import Role
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.terms import local_name
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import SH


@dataclass(frozen=True, kw_only=True)
class Mirror(Rule):
    name, component = "inverse", SH.EqualsConstraintComponent

    other: Role

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["Mirror"]:
        role, counted = subject_role(relation), survey.statistics
        for other in counted.mirrors(role, 1 - SOFT_EXCEPTIONS):
            pairs, is_declared = counted.pairs_in(role, role), other in survey.ontology.implied(role)
            grounds = tally_in_words(pairs - counted.pairs_in(role, other), pairs, "pairs", declared=is_declared)
            yield cls(role=role, other=other, grade=Grade.SOFT, grounds=grounds)

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "Mirror":
        """One that a user has made hard is for pySHACL to enforce."""
        (other,) = shape[SH.path].roles
        return cls(role=subject_role(role.relation), grade=Grade.SOFT, other=other)

    def constraint(self, prefixes: Prefixes) -> str:
        return f"sh:path {prefixes.path(self.other)} ; sh:equals {prefixes.shorten(self.role.relation)}"

    @property
    def clue(self) -> str:
        if self.other == self.role.inverse:
            return f"{self.title} holds both ways"
        return f"{self.title} is the inverse of {local_name(self.other.relation)}"

    @property
    def relations(self) -> Collection[str]:
        return self.role.relation, self.other.relation

    def suspects(self, view: View) -> set[str]:
        own, others = (
            {(triple.end(role.side), triple.end(role.side.opposite)) for triple in view.proposed(role.relation)}
            for role in (self.role, self.other)
        )
        return {entity for entity, _ in own ^ others}


class Mirrors(Rules):
    rule = Mirror
