"""Aliases: the names that owl:sameAs joins are one entity, which is in no two disjoint classes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Self

from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.ontology import Ontology, with_ancestors
from kgpop.shapes.roles import Fact, Role, role_numbers
from kgpop.shapes.survey import Scope, Survey
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import KGP, OWL, RDF


@dataclass(frozen=True, kw_only=True)
class OneEntity(Rule):
    name, component = "same-as", KGP.SameAsConstraintComponent

    ontology: Ontology = field(compare=False)
    roles: tuple[Role, ...]
    """Those that put their holder in a class which is disjoint from some other."""

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["OneEntity"]:
        return iter(())

    def constraint(self, prefixes: Prefixes) -> str:
        return ""

    @property
    def clue(self) -> str:
        return "what owl:sameAs joins is neither different nor in disjoint classes"

    @property
    def relations(self) -> Collection[str]:
        return {OWL.sameAs, OWL.differentFrom, RDF.type, *(role.relation for role in self.roles)}

    def groups(self, view: View) -> Iterator[Group]:
        typing, differing = subject_role(RDF.type), subject_role(OWL.differentFrom)
        identities = [one for one in view.identities(view.proposers(typing, differing, *self.roles)) if len(one[0]) > 1]
        names = {name for same, _ in identities for name in same}
        held = {role: view.at(names, role) for role in (typing, differing, *self.roles)}
        for same, given in identities:
            different = (triple for name in same for triple in held[differing][name] if triple.object in same)
            yield from (Group([[triple]], 0, given) for triple in different)
            grounds = defaultdict(list)
            for name, role in product(same, (typing, *self.roles)):
                for triple in held[role][name]:
                    for of_class in self._classes(role, triple) & self.ontology.disjoint.keys():
                        grounds[of_class].append(triple)
            for of_class, triples in sorted(grounds.items()):
                others = chain(*(grounds.get(other, ()) for other in sorted(self.ontology.disjoint[of_class])))
                if opposed := [other for other in others if other not in triples]:
                    yield Group([triples, opposed], 1, given)

    def _classes(self, role: Role, triple: Fact) -> set[str]:
        if role.relation == RDF.type:
            return with_ancestors([triple.object], self.ontology.parents)
        return self.ontology.classes[role]


class Aliases(Rules):
    """SHACL knows nothing of owl:sameAs, so this has no shape and always comes from the graph."""

    rule = OneEntity

    @classmethod
    def mine(cls, scope: Scope) -> Self:
        ontology, links = scope.survey.ontology, {OWL.sameAs, OWL.differentFrom} & set(scope.wanted)
        if not (links or (scope.wanted and ontology.has_aliases and ontology.disjoint)):
            return cls()
        roles = tuple(filter(ontology.forbidden_classes, role_numbers(scope.relations)))
        role = subject_role(OWL.sameAs)
        return cls([OneEntity(role=role, grade=Grade.HARD, ontology=ontology, roles=roles, grounds="declared")])

    def shacl(self, prefixes: Prefixes) -> Iterator[tuple[Role, str]]:
        return iter(())
