"""Entities for the names that match nothing: one for all spellings of each."""

from collections import Counter, defaultdict

from kgpop.candidates.ends import Failure
from kgpop.candidates.entities import Entities
from kgpop.candidates.index import NameIndex
from kgpop.shapes.names import Likeness, Name
from kgpop.shapes.terms import literal, mint
from kgpop.shapes.vocabulary import RDF, RDFS


class NewEntities:
    def __init__(self, base: str, existing: Entities) -> None:
        self._base, self._existing, self._made = base, existing, NameIndex()
        self.descriptions: dict[str, list[tuple[str, str]]] = {}
        """The label of each entity that was made, and its class if it has one."""

    def make(self, names: Counter[Name], classes: dict[Name, Counter[str]]) -> dict[Name, str | Failure]:
        """The entity of each name, or why it gets none, in a clause about the name."""
        # The fullest spelling founds the entity, and the others join it.
        entities = {name: self._entity(name) for name in sorted(names, key=lambda name: _rank(name, names[name]))}
        members = defaultdict[str, Counter[str]](Counter)
        for name, entity in entities.items():
            if isinstance(entity, str):
                members[entity] += classes.get(name, Counter())
        for entity, counts in members.items():
            if counts and len(self.descriptions[entity]) == 1:
                self.descriptions[entity].append((RDF.type, max(sorted(counts), key=counts.__getitem__)))
        return entities

    def _entity(self, name: Name) -> str | Failure:
        hits = [hit for hit in self._made.find(name) if hit.likeness < Likeness.REGION]
        if best := {hit.term for hit in hits if hit.likeness == hits[0].likeness}:
            return best.pop() if len(best) == 1 else Failure("names", "could be any of several new entities")
        if near := self._existing.variants(name) or self._made.variants(name):
            return Failure("names", f"may be another spelling of {near[0]}; give an IRI to settle it")
        entity = f"<{mint(self._base, name.text)}>"
        self.descriptions.setdefault(entity, [(RDFS.label, literal(name.text))])
        self._made.add(name.text, entity)
        return entity


def _rank(name: Name, count: int) -> tuple[object, ...]:
    is_one_case = name.text.isupper() or name.text.islower()
    return -len(name.qualifier.split()), not name.legal_form, is_one_case, name.text.isascii(), -count, name.text
