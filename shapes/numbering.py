"""Between a batch's terms and the numbers that evidence and selection work on.

Numbers follow the sorted terms, so that nothing depends on the order of the input.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgpop.shapes.arrays import Ints, Mask, numbered
from kgpop.shapes.columns import distinct, matching, positions, strings, take
from kgpop.shapes.roles import Fact, Role
from kgpop.shapes.triples import Triples
from kgpop.shapes.values import Values


@dataclass(frozen=True)
class Numbering:
    nodes: pl.Series
    """The entities, then the literals."""
    entities: int
    relations: Sequence[str]

    @classmethod
    def of(cls, nodes: pl.Series, relations: Iterable[str] = ()) -> "Numbering":
        nodes = distinct(nodes)
        literals = int(matching(nodes, '^"').sum())  # they sort first
        ordered = pl.concat([nodes[literals:], nodes[:literals]], rechunk=True) if literals else nodes
        return cls(ordered, len(nodes) - literals, sorted(relations))

    @cached_property
    def relation_terms(self) -> pl.Series:
        return pl.Series(self.relations, dtype=pl.String)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Of the relations."""
        return {name: n for n, name in enumerate(self.relations)}

    @cached_property
    def values(self) -> Values:
        return Values.of(self.nodes)

    def node_numbers(self, terms: pl.Series) -> Ints:
        return positions(terms, self.nodes)

    def relation_numbers(self, terms: pl.Series) -> Ints:
        return positions(terms, self.relation_terms)

    def relations_of(self, triples: Triples) -> set[str]:
        return {self.relations[n] for n in np.flatnonzero(np.bincount(triples.relation)).tolist()}

    def role(self, number: int) -> Role:
        return Role.from_number(number, self.relations)

    def encode(self, rows: pl.DataFrame) -> Triples:
        subjects, objects = np.split(self.node_numbers(pl.concat([rows["subject"], rows["object"]])), 2)
        return Triples(subjects, self.relation_numbers(rows["predicate"]), objects, self.entities)

    def decode(self, triples: Triples) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "subject": take(self.nodes, triples.subject),
                "predicate": take(self.relation_terms, triples.relation),
                "object": take(self.nodes, triples.object),
            }
        )

    def facts(self, triples: Triples) -> list[Fact]:
        return list(map(Fact, *(column.to_list() for column in self.decode(triples)))) if len(triples) else []


def text_by_keys(say: Callable[..., str | None], *keys: Ints | Mask) -> pl.Series:
    """A text for each row, worded once for each distinct combination of its keys."""
    number, example = numbered(*(np.asarray(key, dtype=np.int64) for key in keys))
    texts = [say(*combination) for combination in zip(*(key[example].tolist() for key in keys), strict=True)]
    return take(strings(texts), number)
