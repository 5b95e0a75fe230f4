"""Links that exclude each other: a relation and its own reverse, or two disjoint relations."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import starmap

from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.grading import SOME_CASES, declared_grade, mined_grade, tally_in_words
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.terms import local_name
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import OWL, SH


@dataclass(frozen=True, kw_only=True)
class Apart(Rule):
    """No subject of the relation has one of its objects as a value in the other role too."""

    name, component = "disjoint-links", SH.DisjointConstraintComponent

    other: Role

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["Apart"]:
        role, counted, ontology = subject_role(relation), survey.statistics, survey.ontology
        declared = {narrower for other in _declared(survey, role) for narrower in ontology.implying(other)} - {role}
        for other in sorted(declared):
            first, second = sorted((relation, other.relation))
            pair = subject_role(first), Role(second, other.side)
            tally = counted.pairs_in(*pair), min(counted.pairs_in(role, role), counted.pairs_in(other, other))
            grounds = tally_in_words(*tally, "pairs", declared=True)
            yield cls(role=pair[0], other=pair[1], grade=declared_grade(*tally), grounds=grounds)
        # A symmetric relation that is stored one way has no reversed pair either, but it has few chains.
        has_chains = role.inverse in counted.partners(role, SOME_CASES)
        if has_chains and role.inverse not in declared | ontology.implied(role):
            tally = -(-counted.pairs_in(role, role.inverse) // 2), counted.pairs_in(role, role)
            if grade := mined_grade(*tally):
                yield cls(role=role, other=role.inverse, grade=grade, grounds=tally_in_words(*tally, "pairs"))

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "Apart":
        (other,) = shape[SH.path].roles
        return cls(role=subject_role(role.relation), grade=grade, other=other)

    def constraint(self, prefixes: Prefixes) -> str:
        return f"sh:path {prefixes.path(self.other)} ; sh:disjoint {prefixes.shorten(self.role.relation)}"

    @property
    def clue(self) -> str:
        if self.other == self.role.inverse:
            return f"{self.title} never holds both ways"
        reverse = "the reverse of " * self.other.side
        return f"{self.title} and {reverse}{local_name(self.other.relation)} never link the same pair"

    @property
    def relations(self) -> Collection[str]:
        return {self.role.relation, self.other.relation}

    @property
    def _opposites(self) -> dict[str, Role]:
        """For each of its relations, the role that may not link the same ends."""
        return {self.role.relation: self.other, self.other.relation: Role(self.role.relation, self.other.side)}

    def narrowed(self, view: View) -> View:
        rows = {name: (view.rows_of(name), role) for name, role in self._opposites.items()}
        return view.only({name: own[view.may_link(own, role)] for name, (own, role) in rows.items() if len(own)})

    def groups(self, view: View) -> Iterator[Group]:
        view = view if view.is_narrowed else self.narrowed(view)
        for name, role in self._opposites.items():
            yield from starmap(Group.not_all, _held(view, list(view.proposed(name)), role))


class Aparts(Rules):
    rule = Apart


def _held(view: View, triples: list[Fact], role: Role) -> Iterator[tuple[Fact, Fact]]:
    """Each triple with the one that links its ends in the role. Only to a literal is that still in doubt."""
    present = view.at((triple.subject for triple in triples if triple.object[0] == '"'), role)
    for triple in triples:
        opposed = role.fact(triple.subject, triple.object)
        if triple.object[0] != '"' or opposed in present[triple.subject]:
            yield triple, opposed


def _declared(survey: Survey, role: Role) -> Iterator[Role]:
    ontology = survey.ontology
    for wider in ontology.implied(role):
        if OWL.AsymmetricProperty in ontology.traits(wider.relation):
            yield wider.inverse
        yield from (Role(name, Side(wider.side)) for name in ontology.disjoint_relations.get(wider.relation, ()))
