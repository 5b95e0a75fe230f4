"""Entities for the names that match nothing: one for all spellings of each."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from kgpop.shapes.names import Name
from kgpop.shapes.terms import literal, mint
from kgpop.shapes.vocabulary import RDF, RDFS


@dataclass
class NewEntities:
    base: str
    descriptions: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """The label of each entity that was made, and its class if it has one."""
    _made: dict[str, list[tuple[Name, str]]] = field(default_factory=lambda: defaultdict(list))

    def make(self, names: Counter[Name], classes: dict[Name, Counter[str]]) -> dict[Name, str | None]:
        """The entity of each name, or None where it could be any of several new ones."""
        entities, members = {}, defaultdict[str, Counter[str]](Counter)
        # The fullest spelling founds the entity, and the others join it.
        for name in sorted(names, key=lambda name: _rank(name, names[name])):
            near = [
                (likeness, entity)
                for key in {name.whole, name.core}
                for known, entity in self._made[key]
                if (likeness := name.likeness(known)) is not None
            ]
            best = {entity for likeness, entity in near if likeness == min(near)[0]} or {self._found(name)}
            entities[name] = entity = best.pop() if len(best) == 1 else None
            if entity:
                members[entity] += classes.get(name, Counter())
        for entity, counts in members.items():
            if counts and len(self.descriptions[entity]) == 1:
                self.descriptions[entity].append((RDF.type, max(sorted(counts), key=counts.__getitem__)))
        return entities

    def _found(self, name: Name) -> str:
        entity = f"<{mint(self.base, name.text)}>"
        self.descriptions.setdefault(entity, [(RDFS.label, literal(name.text))])
        for key in {name.whole, name.core}:
            self._made[key].append((name, entity))
        return entity


def _rank(name: Name, count: int) -> tuple[object, ...]:
    is_one_case = name.text.isupper() or name.text.islower()
    return -len(name.qualifier.split()), not name.legal_form, is_one_case, name.text.isascii(), -count, name.text
