"""What a graph's ontology declares about its relations and classes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.roles import Role, Side, role_numbers
from kgpop.shapes.statistics import incidence
from kgpop.shapes.vocabulary import FREEBASE, OWL, RDF, RDFS

_FUNCTIONAL = {OWL.FunctionalProperty: Side.SUBJECT, OWL.InverseFunctionalProperty: Side.OBJECT}
_CLASS_OF = {RDFS.domain: Side.SUBJECT, RDFS.range: Side.OBJECT}
K = TypeVar("K", bound=Hashable)
T = TypeVar("T", bound=Hashable)


class Restriction(NamedTuple):
    """A member of the class, or with None anything, has at most so many values in the role."""

    of_class: str | None
    role: Role
    most: int
    qualifier: str | None = None
    """The class or datatype of the values that count."""


class Facet(NamedTuple):
    owner: str
    """A datatype, or a relation whose range has no name."""
    base: str
    name: str
    bound: str


@dataclass(frozen=True)
class Ontology:
    axioms: Sequence[tuple[str, str, str]] = ()
    restrictions: Sequence[Restriction] = ()
    facets: Sequence[Facet] = ()
    has_aliases: bool = False
    """Whether the graph uses owl:sameAs."""

    @cached_property
    def _stated(self) -> dict[str, dict[str, set[str]]]:
        """[predicate][subject]: the objects, where both have a name."""
        stated: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for subject, predicate, value in self.axioms:
            if subject[0] != "_" and value[0] != "_":
                stated[predicate][subject].add(value)
        return stated

    def _pairs(self, *predicates: str, both_ways: bool = False) -> list[tuple[str, str]]:
        pairs = [(one, other) for link in predicates for one, others in self._stated[link].items() for other in others]
        return pairs + [pair[::-1] for pair in pairs if both_ways]

    def traits(self, relation: str) -> set[str]:
        """Such as owl:SymmetricProperty."""
        return self._stated[RDF.type].get(relation, set())

    @cached_property
    def parents(self) -> dict[str, set[str]]:
        return _grouped(self._pairs(RDFS.subClassOf) + self._pairs(OWL.equivalentClass, both_ways=True))

    @cached_property
    def disjoint(self) -> dict[str, set[str]]:
        pairs = self._pairs(OWL.disjointWith, OWL.complementOf, both_ways=True)
        return _grouped(pair for pair in pairs if pair[0] != pair[1])

    @cached_property
    def disjoint_relations(self) -> dict[str, set[str]]:
        return _grouped(self._pairs(OWL.propertyDisjointWith, both_ways=True))

    @cached_property
    def _implications(self) -> dict[Role, set[Role]]:
        alike = self._pairs(RDFS.subPropertyOf) + self._pairs(OWL.equivalentProperty, both_ways=True)
        mirrored = self._pairs(OWL.inverseOf, both_ways=True)
        mirrored += [(name, name) for name, trait in self._pairs(RDF.type) if trait == OWL.SymmetricProperty]
        return _grouped(
            (Role(one, side), Role(other, Side(side ^ flip)))
            for flip, pairs in enumerate((alike, mirrored))
            for one, other in pairs
            for side in Side
        )

    @cached_property
    def _implicants(self) -> dict[Role, set[Role]]:
        return _grouped((implied, role) for role, others in self._implications.items() for implied in others)

    def implied(self, role: Role) -> set[Role]:
        """The roles in which an entity has every value that it has in this one, which is among them."""
        return with_ancestors([role], self._implications)

    def implying(self, role: Role) -> set[Role]:
        return with_ancestors([role], self._implicants)

    def implications(self, relations: Sequence[str]) -> NDArray[np.int64]:
        """The pairs of a role and another that it implies, as two rows."""
        number = role_numbers(relations) if self._implications else {}
        pairs = [
            (n, number[other])
            for role, n in number.items()
            if role in self._implications
            for other in self.implied(role) - {role}
            if other in number
        ]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2).T

    @cached_property
    def classes(self) -> dict[Role, set[str]]:
        """The classes, superclasses included, that the holder of a role belongs to."""
        own = _grouped((Role(name, side), one) for link, side in _CLASS_OF.items() for name, one in self._pairs(link))
        return {
            role: with_ancestors((name for other in self.implied(role) for name in own.get(other, ())), self.parents)
            for role in own.keys() | self._implications.keys()
        }

    def forbidden_classes(self, role: Role) -> set[str]:
        """The classes that no holder of the role can belong to."""
        return {other for own in self.classes.get(role, ()) for other in self.disjoint.get(own, ())}

    def exclusions(self, relations: Sequence[str]) -> NDArray[np.int64]:
        """The pairs of roles that ask for disjoint classes, as two rows."""
        if not self.disjoint:
            return np.zeros((2, 0), dtype=np.int64)
        roles, number = role_numbers(relations), {name: n for n, name in enumerate(self.disjoint)}
        required = [
            (n, number[name]) for role, n in roles.items() for name in self.classes.get(role, ()) if name in number
        ]
        forbidden = [(n, number[name]) for role, n in roles.items() for name in self.forbidden_classes(role)]
        needs, forbids = (incidence(cells, (len(roles), len(number))) for cells in (required, forbidden))
        return np.stack((needs @ forbids.T).nonzero()).astype(np.int64)

    @cached_property
    def limits(self) -> dict[Role, set[Restriction]]:
        """One for a class that the role's holders belong to anyway has no class here."""
        single = [Role(name, _FUNCTIONAL[trait]) for name, trait in self._pairs(RDF.type) if trait in _FUNCTIONAL]
        unique = self._pairs(FREEBASE["type.property.unique"])
        single += [Role(name, Side.SUBJECT) for name, value in unique if value.startswith(('"true"', '"1"'))]
        limits = [Restriction(None, role, 1) for role in single] + [
            Restriction(None if self._has_all_in(one.role, one.of_class) else one.of_class, one.role, one.most)
            for one in self.restrictions
            if self.counts_all_values(one)
        ]
        return _grouped((limit.role, limit) for limit in limits)

    def counts_all_values(self, restriction: Restriction) -> bool:
        return self._has_all_in(restriction.role.inverse, restriction.qualifier)

    def _has_all_in(self, role: Role, name: str | None) -> bool:
        return name in (None, OWL.Thing, RDFS.Literal) or name in self.classes.get(role, ())

    @cached_property
    def single_valued(self) -> frozenset[Role]:
        single = (role for role, limits in self.limits.items() if Restriction(None, role, 1) in limits)
        return frozenset(other for role in single for other in self.implying(role))

    def value_space(self, relation: str) -> tuple[set[str], list[Facet]]:
        """The relation's ranges with all that they derive from, and the facets that narrow them."""
        wider = [role.relation for role in self.implied(Role(relation, Side.SUBJECT)) if role.side is Side.SUBJECT]
        ranges = with_ancestors([*wider, *self.classes.get(Role(relation, Side.OBJECT), ())], self._bases)
        return ranges, [facet for facet in self.facets if facet.owner in ranges]

    @cached_property
    def _bases(self) -> dict[str, set[str]]:
        return _grouped((facet.owner, facet.base) for facet in self.facets)


def _grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, set[T]]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return dict(groups)


def with_ancestors(items: Iterable[T], parents: Mapping[T, set[T]]) -> set[T]:
    found = set(items)
    pending = list(found)
    while pending:
        new = parents.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
