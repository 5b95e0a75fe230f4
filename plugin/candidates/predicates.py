"""The predicate of a statement, from its text to one of the graph's relations."""

from collections import Counter
from functools import cache

from kgpop.candidates.ends import Failure
from kgpop.candidates.names import Names
from kgpop.candidates.relations import Match
from kgpop.errors import InputError
from kgpop.loaders.side_files import INVERSE, MapEntry
from kgpop.shapes.names import folded
from kgpop.shapes.terms import NAME, as_iri

_MOST_LISTED = 10
_NO_RELATION = frozenset(("na", "norelation", "none", "other", "others", "null"))


class PredicateReader:
    """It remembers its answers and counts its failures, so it serves one batch."""

    def __init__(self, names: Names, mapping: list[MapEntry]) -> None:
        self._relations, self._habits = names.relations, names.habits
        self._mapping = {folded(entry.name): self._mapped(entry) for entry in mapping}
        self._ways, self._unmatched = cache(self._ways_to_read), Counter[str]()

    def read(self, predicate: str, value: str) -> Match | Failure:
        name = predicate.removeprefix(NAME)
        if not (ways := self._ways(predicate)):
            if folded(name) in _NO_RELATION:
                return Failure("relations", "it states that there is no relation")
            self._unmatched[name] += 1
            return Failure("relations", "its relation matches none of the graph's")
        found = ways[0]
        if len(ways) > 1:  # one is born in a place or in a year
            is_number = any(map(str.isdigit, value))
            found = next((way for way in ways if self._habits[way[0].relation].takes_literals == is_number), found)
        if len(found) > 1:
            return Failure("relations", f"its relation could be {' or '.join(one.relation for one in found[:3])}")
        return found[0]

    def stands_for(self, predicate: str, relation: str) -> bool:
        """Whatever its object, and without being turned round."""
        return self._ways(predicate) == [[Match(relation)]]

    def commonest_unmatched(self) -> list[dict[str, object]]:
        commonest = sorted(self._unmatched.items(), key=lambda item: (-item[1], item[0]))[:_MOST_LISTED]
        return [{"name": name, "statements": n, "nearest": self._relations.nearest(name)} for name, n in commonest]

    def _mapped(self, entry: MapEntry) -> Match:
        name = entry.relation.removeprefix(INVERSE).strip()
        term = as_iri(name.removeprefix("<").removesuffix(">"))
        found = [Match(term)] if term else [match for way in self._relations.match(name) for match in way]
        if len(found) != 1:
            count = len(found) or "none"
            raise InputError(f"{entry.place}: {name} matches {count} of the graph's relations; give an IRI")
        return Match(found[0].relation, found[0].is_inverted != entry.relation.startswith(INVERSE))

    def _ways_to_read(self, predicate: str) -> list[list[Match]]:
        name = predicate.removeprefix(NAME)
        if self._mapping and (match := self._mapping.get(folded(name))):
            return [[match]]
        if term := (as_iri(name) if predicate[0] == NAME else predicate):
            return [[Match(term)]]
        return self._relations.match(name)
