"""What each relation's triples look like, by a sample of them and by the ontology."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgpop.candidates.schema import Schema
from kgpop.candidates.units import UNIT_PROPERTIES, unit_hints
from kgpop.shapes.columns import strings, with_columns
from kgpop.shapes.literals import INTEGER_RANGES, NUMBERS, Literal
from kgpop.shapes.terms import frame, local_name
from kgpop.shapes.vocabulary import ALIASES, LABELS, OWL, RDF, RDFS, WIKIBASE, XSD
from kgpop.sparql.graph import Graph
from kgpop.threads import in_parallel

# A kind of value that is rarer than this is more likely the graph's error than its habit.
_RARE = 0.05
_WIKIBASE_TYPES = {WIKIBASE.Time: XSD.dateTime, WIKIBASE.Quantity: XSD.decimal, WIKIBASE.String: XSD.string}


@dataclass(frozen=True)
class Habit:
    suffixes: dict[str, float]
    """The share of each datatype or language among the literals, as written after the closing quote."""
    literal_share: float | None
    """None if nothing tells."""
    ends: tuple[frozenset[str], frozenset[str]]
    """The sample's subjects and objects."""
    unit_hints: tuple[str, ...]

    @property
    def takes_literals(self) -> bool:
        return (self.literal_share or 0) > _RARE

    @property
    def takes_entities(self) -> bool:
        return (self.literal_share or 0) < 1 - _RARE

    @property
    def prefers_literals(self) -> bool:
        return (self.literal_share or 0) > 0.5

    @property
    def is_unknown(self) -> bool:
        return self.literal_share is None

    @cached_property
    def values(self) -> list[Literal]:
        return [Literal.parse(term) for term in sorted(self.ends[1]) if term[0] == '"']

    @cached_property
    def is_whole(self) -> bool:
        numbers = [value.text for value in self.values if value.datatype in NUMBERS]
        return bool(numbers) and all(re.fullmatch(r"[+-]?\d+(\.0*)?", text) for text in numbers)


class Habits(dict[str, Habit]):
    def __init__(self, graph: Graph, schema: Schema) -> None:
        super().__init__()
        self._graph, self._schema = graph, schema

    def __missing__(self, relation: str) -> Habit:
        self.fetch([relation])
        return self[relation]

    def fetch(self, relations: Iterable[str]) -> None:
        if not (missing := sorted(set(relations) - self.keys())):
            return
        said: dict[str, list[tuple[str, str]]] = {name: [] for name in missing}
        for relation, link, value in self._schema.annotations(
            missing, (RDFS.label, WIKIBASE.propertyType, *UNIT_PROPERTIES)
        ):
            said[relation].append((link, value))
        for relation, rows in zip(missing, in_parallel(self._sample, missing), strict=True):
            self[relation] = self._habit(relation, rows, said[relation])

    def _sample(self, relation: str) -> pl.DataFrame:
        rows = self._graph.select("relation_sample", frame([(relation,)], ("predicate",)))
        return self._graph.as_written(with_columns(rows, predicate=strings([relation] * len(rows))))

    def _habit(self, relation: str, sample: pl.DataFrame, said: list[tuple[str, str]]) -> Habit:
        objects, declared = sample["object"].to_list(), self._declared(relation, said)
        counts = Counter(sorted(term.rpartition('"')[2] for term in objects if term[0] == '"'))
        suffixes = {suffix: n / counts.total() for suffix, n in counts.most_common() if n > _RARE * counts.total()}
        share = counts.total() / len(objects) if objects else 1.0 if declared is not None else None
        # The store may have rewritten the declared kind of integer.
        if declared is not None and (
            not objects or (list(suffixes) == [f"^^{XSD.integer}"] and declared[2:] in INTEGER_RANGES)
        ):
            suffixes = {declared: 1.0}
        if share is None and self._schema.ranges.get(relation):
            share = 0.0
        ends = frozenset(sample["subject"].to_list()), frozenset(objects)
        return Habit(suffixes, share, ends, unit_hints(local_name(relation), said))

    def _declared(self, relation: str, said: list[tuple[str, str]]) -> str | None:
        """The suffix of its literals, if the ontology says that it has those."""
        ranges = sorted(
            {*self._schema.ranges.get(relation, ()), *(_WIKIBASE_TYPES.get(value, OWL.Thing) for _, value in said)}
        )
        if datatype := next((name for name in ranges if name in XSD and name != XSD.string), None):
            return f"^^{datatype}"
        is_text = relation in (*LABELS, *ALIASES, RDFS.comment) or {XSD.string, RDFS.Literal, RDF.langString} & set(
            ranges
        )
        return "" if is_text or relation in self._schema.of_values else None
