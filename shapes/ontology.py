"""What a graph's ontology declares about its relations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kgpop.shapes.roles import Role, Side, role_numbers
from kgpop.shapes.statistics import incidence
from kgpop.shapes.vocabulary import FREEBASE, OWL, RDF, RDFS

_FUNCTIONAL = {OWL.FunctionalProperty: Side.SUBJECT, OWL.InverseFunctionalProperty: Side.OBJECT}
_CLASS_OF = {RDFS.domain: Side.SUBJECT, RDFS.range: Side.OBJECT}


@dataclass(frozen=True)
class Ontology:
    single_valued: frozenset[Role] = frozenset()
    classes: dict[Role, set[str]] = field(default_factory=dict)
    """The classes, superclasses included, that the holder of a role belongs to."""
    disjoint: dict[str, set[str]] = field(default_factory=dict)
    parents: dict[str, set[str]] = field(default_factory=dict)

    @classmethod
    def from_axioms(cls, axioms: Iterable[tuple[str, str, str]]) -> "Ontology":
        single_valued = set()
        classes: dict[Role, set[str]] = defaultdict(set)
        related: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for subject, predicate, value in axioms:
            if predicate == RDF.type and value in _FUNCTIONAL:
                single_valued.add(Role(subject, _FUNCTIONAL[value]))
            elif predicate == FREEBASE["type.property.unique"] and value.startswith(('"true"', '"1"')):
                single_valued.add(Role(subject, Side.SUBJECT))
            elif value.startswith("<") and predicate in _CLASS_OF:
                classes[Role(subject, _CLASS_OF[predicate])].add(value)
            elif value.startswith("<"):
                related[predicate][subject].add(value)
        disjoint: dict[str, set[str]] = defaultdict(set)
        for one, others in related[OWL.disjointWith].items():
            for other in others - {one} if one.startswith("<") else ():
                disjoint[one].add(other)
                disjoint[other].add(one)
        parents = related[RDFS.subClassOf]
        closed = {role: with_ancestors(own, parents) for role, own in classes.items()}
        return cls(frozenset(single_valued), closed, dict(disjoint), dict(parents))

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


def with_ancestors(classes: Iterable[str], parents: dict[str, set[str]]) -> set[str]:
    found = set(classes)
    pending = list(found)
    while pending:
        new = parents.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
