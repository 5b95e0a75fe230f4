"""The classes and properties of a graph, which are no individuals."""

from collections import defaultdict
from functools import cached_property, lru_cache, partial

import polars as pl

from kgpop.shapes.terms import TRIPLE, frame
from kgpop.shapes.vocabulary import FREEBASE, OWL, RDF, RDFS, SH, TYPES, WIKIBASE
from kgpop.sparql.graph import Graph

_AXIOMS = (RDFS.subClassOf, RDFS.subPropertyOf, RDFS.domain, RDFS.range, FREEBASE["type.property.unique"])
_ABOUT_INDIVIDUALS = (OWL.sameAs, OWL.differentFrom, OWL.Thing, OWL.NamedIndividual, RDFS.Resource)
MAY_EDIT_ONTOLOGY = rf"^<({OWL.base}|{RDFS.base}|{RDF.base}|{SH.base}|{WIKIBASE.base}|{FREEBASE.base}type\.)"


@lru_cache(1 << 12)
def edits_ontology(predicate: str, stated_class: object = "") -> bool:
    term = str(stated_class) if predicate == RDF.type else predicate
    is_meta = term in OWL or term in SH or term in WIKIBASE or term in (RDFS.Class, RDFS.Datatype, RDF.Property)
    return predicate in _AXIOMS or (is_meta and term not in _ABOUT_INDIVIDUALS)


def _classes_in(triples: pl.DataFrame) -> set[str]:
    return set(triples.filter(pl.col("predicate").is_in(TYPES[:2]))["object"])


class Schema:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.classes: set[str] = set()
        self.properties: set[str] = set()
        self.parents: dict[str, set[str]] = defaultdict(set)
        self.ranges: dict[str, set[str]] = defaultdict(set)
        self.inverses: dict[str, set[str]] = defaultdict(set)
        self.described_by: dict[str, str] = {}
        """Wikibase describes a relation at another IRI."""
        self.of_values: set[str] = set()
        for subject, predicate, value in graph.select("declarations").select(TRIPLE).rows():
            self._declare(subject, predicate, value)
        self.terms = self.classes | self.properties | set(self.described_by.values())

    def _declare(self, subject: str, predicate: str, value: str) -> None:
        if predicate == RDF.type:
            (self.classes if value in (OWL.Class, RDFS.Class) else self.properties).add(subject)
            self.of_values.update([subject] * (value == OWL.DatatypeProperty))
        elif predicate == RDFS.subClassOf:
            self.classes |= {subject, value}
            self.parents[subject].add(value)
        elif predicate == WIKIBASE.directClaim:
            self.properties.add(value)
            self.described_by[value] = subject
        else:
            self.properties.add(subject)
            (self.classes if predicate in (RDFS.domain, RDFS.range) else self.properties).add(value)
            if predicate == RDFS.range:
                self.ranges[subject].add(value)
            elif predicate == OWL.inverseOf:
                self.inverses[subject].add(value)
                self.inverses[value].add(subject)

    @cached_property
    def used_classes(self) -> set[str]:
        used, written = self._graph.shelf.kept("classes", partial(self._graph.select, "used_classes"))
        return set(used["class"]) - self.properties | _classes_in(written)

    def record(self, written: pl.DataFrame) -> None:
        if "used_classes" in vars(self):
            self.used_classes |= _classes_in(written)

    def annotations(self, relations: list[str], properties: tuple[str, ...]) -> list[tuple[str, str, str]]:
        """The values that the relations have in some properties."""
        asked = [(self.described_by.get(name, name), link, name) for name in relations for link in properties]
        rows = self._graph.select("entity_values", frame((row[:2] for row in asked), ("entity", "relation")))
        return sorted((asked[key][2], asked[key][1], value) for key, value in rows.select("key", "value").rows())
