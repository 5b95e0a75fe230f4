"""Usual classes: the holder of a role is in one of the classes that its other holders are in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from kgpop.shapes.arrays import Mask
from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.grading import SOME_CASES, mined_grade, tally_in_words
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.kinds.rules import Rule, Rules
from kgpop.shapes.members import Members
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.ontology import with_ancestors
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.terms import local_name
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import MINED_SHAPES, SH, TYPES

_UNCLASSIFIED = MINED_SHAPES.unclassified
_USUAL_SHARE = 0.01
_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class UsualClass(Rule):
    """It says nothing of an entity that is in none of the `known` classes."""

    name, component, concerns = "class", SH.OrConstraintComponent, TYPES

    classes: tuple[str, ...]
    """The commonest first."""
    known: frozenset[str]

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["UsualClass"]:
        if (
            not survey.statistics.facts_of(relation) >= SOME_CASES
            or not (members := Members.of(survey).telling).classes
        ):
            return
        for role in (Role(relation, side) for side in Side):
            rows = members.holding(survey, role)
            cases, counts = int(np.count_nonzero(np.diff(rows.indptr))), rows.sum(0)
            is_usual = counts >= max(_USUAL_SHARE * cases, 2)
            exceptions = cases - int(np.count_nonzero(rows @ is_usual))
            if not is_usual.all() and (grade := mined_grade(exceptions, cases)):
                usual = [members.classes[n] for n in np.argsort(-counts, kind="stable")[: is_usual.sum()]]
                grounds = tally_in_words(exceptions, cases, "with a class")
                classes = _broadest(usual, survey.ontology.parents)
                # Where several classes serve, one more may well turn up.
                grade = grade if len(classes) == 1 and exceptions <= 1 else Grade.SOFT
                yield cls(role=role, grade=grade, classes=classes, known=members.class_set, grounds=grounds)

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "UsualClass":
        unclassified, usual = (one[SH.property] for one in shape[SH["or"]].items)
        classes = usual[SH.qualifiedValueShape][SH["in"]].terms
        known = frozenset(unclassified[SH["not"]][SH["in"]].terms)
        return cls(role=role, grade=grade, classes=classes, known=known)

    def constraint(self, prefixes: Prefixes) -> str:
        among = f"sh:qualifiedValueShape [ sh:in ( {' '.join(map(prefixes.shorten, self.classes))} ) ]"
        # Without sh:property around it, the path is too deep for pySHACL's check of the shapes.
        return (
            f"sh:or ( {_UNCLASSIFIED} [ sh:property [ sh:path _:classes ;\n    sh:qualifiedMinCount 1 ; {among} ] ] )"
        )

    def definitions(self, prefixes: Prefixes) -> list[str]:
        typing = prefixes.paths(tuple(Role(name, Side.SUBJECT) for name in TYPES), "  ")
        return [
            f"_:classes rdf:first {typing} ;\n  rdf:rest ( [ sh:zeroOrMorePath rdfs:subClassOf ] ) .\n",
            f"{_UNCLASSIFIED} a sh:NodeShape ; sh:property [ sh:path _:classes ;\n"
            f"  sh:not [ sh:in (\n{prefixes.lines(self.known)}  ) ] ] .\n",
        ]

    @property
    def clue(self) -> str:
        names = " or ".join(map(local_name, self.classes[:_NAMED]))
        more = f", or of one of {len(self.classes) - _NAMED} more" * (len(self.classes) > _NAMED)
        return f"each {self.role} with a class is of type {names}{more}"

    @property
    def clash(self) -> str:
        return f"the class does not fit, as {self.words}"

    @property
    def relations(self) -> Collection[str]:
        return (self.role.relation, *TYPES)

    def bars(self, lineage: set[str]) -> bool:
        return lineage.isdisjoint(self.classes) and not lineage.isdisjoint(self.known)

    def broken(self, triples: Triples, facts: Neighbourhood) -> Mask:
        nodes = triples.end(self.role.side)
        return facts.are_members(nodes, self.known) & ~facts.are_members(nodes, self.classes)

    def groups(self, view: View) -> Iterator[Group]:
        """An entity's first class must fit the roles that it has."""
        facts = view.facts
        if view.typed is None or (relation := facts.numbering.numbers.get(self.role.relation)) is None:
            return
        nodes = view.holders(2 * relation + self.role.side, view.typed)
        entities = facts.numbering.nodes.gather(nodes[~facts.are_members(nodes, self.known)]).to_list()
        held = view.at(entities, self.role)
        for typing in TYPES:
            for entity, typings in view.at(entities, Role(typing, Side.SUBJECT)).items():
                for unfit in (one for one in typings if self.bars(with_ancestors([one.object], facts.parents))):
                    yield from (Group.not_all(unfit, triple) for triple in held[entity])


class UsualClasses(Rules):
    rule = UsualClass

    @classmethod
    def prepare(cls, survey: Survey, relations: list[str]) -> None:
        if relations and Members.of(survey).telling.classes:
            survey.samples.fetch(relations)


def _broadest(classes: list[str], parents: dict[str, set[str]]) -> tuple[str, ...]:
    """Without those that an earlier one includes."""
    return tuple(name for n, name in enumerate(classes) if with_ancestors([name], parents).isdisjoint(classes[:n]))
