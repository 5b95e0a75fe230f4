"""Disjoint classes: the holder of a role is in no class that the ontology sets apart from the role's own."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from kgpop.shapes.arrays import cells, entries, matches
from kgpop.shapes.kinds.base import UNLIMITED, Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.grading import SOME_CASES, is_abandoned
from kgpop.shapes.members import Members
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Role, Side, role_numbers
from kgpop.shapes.shape_graph import ShapeGraph
from kgpop.shapes.statistics import incidence
from kgpop.shapes.survey import Scope, Survey
from kgpop.shapes.terms import digest, local_name
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import MINED_SHAPES, RDF, SH


@dataclass(frozen=True)
class DisjointClasses(ClueKind):
    """A clue's detail is what the entity has already: a class by its number, or a role by its number inverted."""

    forbidden: Mapping[Role, set[str]]

    @classmethod
    def mine(cls, scope: Scope) -> Self:
        ontology = scope.survey.ontology
        roles = role_numbers(scope.unlisted) if ontology.disjoint else ()
        forbidden = {role: ontology.forbidden_classes(role) for role in roles}
        return cls(
            {role: kept for role, names in forbidden.items() if names and (kept := _kept(scope.survey, role, names))}
        )

    def shacl(self, prefixes: Prefixes) -> Iterator[tuple[Role, str]]:
        for role, names in self.forbidden.items():
            message = f'sh:message "the ontology declares its class disjoint from that of the {role.side.name.lower()}"'
            rule = "sh:not " + ", ".join(f"[ sh:class {prefixes.shorten(name)} ]" for name in sorted(names))
            yield role, prefixes.shape(_shape_name(role), role, SH.Violation, f"{message} ;\n  {rule}")

    @classmethod
    def read(cls, shapes: ShapeGraph) -> Self | None:
        """Only mined shapes are taken, as a user's own has its own name and message."""
        forbidden = defaultdict(set)
        for node, (role, *others) in shapes.targeting_roles():
            about = shapes.about[node]
            if node == _shape_name(role) and about.get(SH.severity) == [SH.Violation] and not others:
                for negated in list(about.get(SH["not"], ())):
                    if shapes.about.get(negated, {}).keys() == {SH["class"]} and (
                        name := shapes.one(negated, SH["class"])
                    ):
                        forbidden[role].add(name)
                        about[SH["not"]].remove(negated)
        return cls(dict(forbidden)) if forbidden else None

    @property
    def named_relations(self) -> Collection[str]:
        return {role.relation for role in self.forbidden}

    def _barred(self, facts: Neighbourhood) -> csr_array:
        """[role, class]: 1 where no holder of the role is in the class."""
        roles = role_numbers(facts.numbering.relations)
        barred = [
            (number, n)
            for role, number in roles.items()
            if role in self.forbidden
            for n in np.flatnonzero(facts.subclasses(frozenset(self.forbidden[role]))).tolist()
        ]
        return incidence(barred, (len(roles), len(facts.class_names)))

    def clashes(self, triples: Triples, facts: Neighbourhood) -> Clashes:
        if not self.forbidden:
            return Clashes()
        held, barred = triples.holdings, self._barred(facts)
        end, had_class, _ = entries(facts.classes, held.entity[held.holding])
        role = held.role[held.holding[end]]
        by_class = cells(barred, role, had_class) > 0

        given = facts.class_given(triples)
        typing = np.flatnonzero(given >= 0)
        row, had_role, _ = entries(facts.values, triples.subject[typing])
        by_role = cells(barred, had_role, given[typing[row]]) > 0
        typing = typing[row[by_role]]
        triple = np.append(held.triple[end[by_class]], typing)
        role = np.append(role[by_class], 2 * triples.relation[typing])
        return Clashes(triple, role, np.append(had_class[by_class], ~had_role[by_role]), np.ones_like(triple))

    def rivalry(self, triples: Triples, facts: Neighbourhood) -> Rivalry:
        """The entities' roles are seats, and so is each class that a triple gives."""
        if not self.forbidden or not len(typing := np.flatnonzero((given := facts.class_given(triples)) >= 0)):
            return Rivalry()
        held = triples.holdings
        seats = len(held.role) + np.arange(len(typing))
        holding, row = matches(held.entity, triples.subject[typing])
        excluded = cells(self._barred(facts), held.role[holding], given[typing[row]]) > 0
        role = np.append(held.role, 2 * triples.relation[typing])
        return Rivalry(
            np.append(held.triple, typing),
            np.append(held.holding, seats),
            role,
            np.full(len(role), UNLIMITED),
            np.append(~held.role, given[typing]),
            np.stack([holding, seats[row]])[:, excluded],
        )

    def wording(self, role: int, detail: int, facts: Neighbourhood) -> Wording:
        if detail < 0:
            had = facts.numbering.role(~detail)
            clue = f"the ontology allows no {had} in that class"
            clash = f"its subject is {had.with_article} in the graph, and {clue}"
            return Wording(clue, clash, _shape_name(had), SH.NotConstraintComponent, rival=had)
        own, name = facts.numbering.role(role), facts.class_names[detail]
        clue = f"the ontology allows no {own} in the class {local_name(name)}"
        clash = f"its {own.side.name.lower()} is of type {local_name(name)} in the graph, and {clue}"
        typed = Role(RDF.type, Side.SUBJECT)
        return Wording(clue, clash, _shape_name(own), SH.NotConstraintComponent, rival=typed, rival_value=name)

    def counts(self, grade: Grade) -> dict[str, int]:
        return (
            {"disjoint-class": sum(map(len, self.forbidden.values())) * (grade is Grade.HARD)} if self.forbidden else {}
        )


def _kept(survey: Survey, role: Role, forbidden: set[str]) -> set[str]:
    """The classes that the graph does keep away from the role."""
    if survey.statistics.facts_of(role.relation) < SOME_CASES or not (members := Members.of(survey)).classes:
        return forbidden
    rows = members.holding(survey, role)
    abandoned = is_abandoned(rows.sum(0), int(np.count_nonzero(np.diff(rows.indptr))))
    return forbidden - {members.classes[n] for n in np.flatnonzero(abandoned)}


def _shape_name(role: Role) -> str:
    return MINED_SHAPES[f"{digest(role.relation, 8)}:{role.side.name.lower()}-classes"]
