"""What a gate keeps of the graph's names. Each part is fetched when it is first needed."""

import polars as pl

from kgpop.candidates.entities import Entities
from kgpop.candidates.habits import Habits
from kgpop.candidates.relations import Relations
from kgpop.candidates.schema import Schema
from kgpop.candidates.spellings import Spellings
from kgpop.shapes.columns import SHORT
from kgpop.sparql.graph import Graph


class Names:
    def __init__(self, graph: Graph) -> None:
        self.schema, self.spellings = Schema(graph), Spellings(graph)
        self.habits, self.relations = Habits(graph, self.schema), Relations(graph, self.schema)
        self.entities = Entities(graph, self.habits)

    def prepare(self) -> None:
        self.entities.prepare()
        self.relations.prepare()
        self.classes()

    def expect(self, terms: pl.Series) -> None:
        """Fetch the names now if these will need them. That takes both cores, and all that follows only one."""
        if len(terms) > SHORT and terms.str.contains(r"^\?[^:]*$").any():
            self.entities.fetch()

    def classes(self) -> set[str]:
        """Those that the ontology declares are in `schema`. These have members."""
        return self.schema.used_classes if self.entities.is_indexed else set()

    def record(self, written: pl.DataFrame) -> None:
        """Take in triples that were added to the graph."""
        for relation in set(written["predicate"]):
            self.habits.pop(relation, None)
        for part in (self.schema, self.relations, self.entities):
            part.record(written)
