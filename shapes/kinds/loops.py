"""Irreflexive relations: nothing is its own value."""

from collections.abc import Iterator
from dataclasses import dataclass

from kgpop.shapes.arrays import Mask
from kgpop.shapes.kinds.grading import declared_grade, mined_grade, tally_in_words
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.survey import Survey
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import OWL, SH


@dataclass(frozen=True, kw_only=True)
class NoLoop(Rule):
    name, component = "irreflexive", SH.DisjointConstraintComponent

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["NoLoop"]:
        role, counted, ontology = subject_role(relation), survey.statistics, survey.ontology
        traits = {trait for wider in ontology.implied(role) for trait in ontology.traits(wider.relation)}
        loops, links = 0, counted.facts_of(relation) - counted.literal_facts(relation)
        if _may_loop(survey, relation):
            rows = survey.samples[relation]
            loops, links = int((rows["subject"] == rows["object"]).sum()), min(len(rows), links)
        is_declared = bool(traits & {OWL.IrreflexiveProperty, OWL.AsymmetricProperty})
        grade = declared_grade(loops, links) if is_declared else mined_grade(loops, links)
        if grade and OWL.ReflexiveProperty not in ontology.traits(relation):
            yield cls(role=role, grade=grade, grounds=tally_in_words(loops, links, "facts", declared=is_declared))

    def constraint(self, prefixes: Prefixes) -> str:
        return f"sh:disjoint {prefixes.shorten(self.role.relation)}"

    @property
    def clue(self) -> str:
        return f"nothing is its own {self.title}"

    @property
    def clash(self) -> str:
        return f"its subject is also its object, and {self.words}"

    def broken(self, triples: Triples, facts: Neighbourhood) -> Mask:
        return triples.subject == triples.object  # type: ignore[no-any-return]


class NoLoops(Rules):
    rule = NoLoop

    @classmethod
    def prepare(cls, survey: Survey, relations: list[str]) -> None:
        survey.samples.fetch(name for name in relations if (cls, name) not in survey.memory and _may_loop(survey, name))


def _may_loop(survey: Survey, relation: str) -> bool:
    """A loop is its own reverse."""
    role = subject_role(relation)
    return survey.statistics.pairs_in(role, role.inverse) > 0
