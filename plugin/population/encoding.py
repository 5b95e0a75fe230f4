"""Between terms and the numbers that scoring and inference work on.

Numbers follow the sorted terms, so that nothing depends on the order of the input.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgpop.arrays import Ints
from kgpop.scoring.inputs import Statements
from kgpop.shapes.terms import positions
from kgpop.triples import Triples


@dataclass(frozen=True)
class Encoding:
    nodes: pl.Series
    """The entities, then the literals."""
    entities: int
    relations: pl.Series

    @classmethod
    def of(cls, nodes: pl.Series, relations: Sequence[str]) -> "Encoding":
        nodes = nodes.unique().sort()
        literals = int(nodes.str.starts_with('"').sum())  # they sort first
        ordered = pl.concat([nodes[literals:], nodes[:literals]], rechunk=True)
        return cls(ordered, len(nodes) - literals, pl.Series(relations, dtype=pl.String))

    def node_numbers(self, terms: pl.Series) -> Ints:
        return positions(terms, self.nodes).to_numpy()

    def relation_numbers(self, terms: pl.Series) -> Ints:
        return positions(terms, self.relations).to_numpy()

    def encode(self, rows: pl.DataFrame) -> Triples:
        subjects, objects = np.split(self.node_numbers(pl.concat([rows["subject"], rows["object"]])), 2)
        return Triples(subjects, self.relation_numbers(rows["predicate"]), objects, self.entities)

    def decode(self, triples: Triples) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "subject": self.nodes.gather(triples.subject),
                "predicate": self.relations.gather(triples.relation),
                "object": self.nodes.gather(triples.object),
            }
        )

    def aggregate(self, rows: pl.DataFrame) -> tuple[Triples, Statements, Ints]:
        """The distinct candidates, their statements in a fixed order, and the candidate of each row."""
        candidates, candidate = self.encode(rows).distinct()
        columns = [rows[name].to_numpy() for name in ("confidence", "scored", "link_score", "link_belief")]
        order = np.lexsort((columns[0], candidate))
        sentence = sentence_numbers(rows["source"])
        return (candidates, Statements(*(column[order] for column in (candidate, sentence, *columns))), candidate)


def sentence_numbers(sources: pl.Series) -> Ints:
    """The same number for the same source, and a negative one of its own for each row that has none."""
    number = positions(sources, sources.drop_nulls().unique()).to_numpy()
    return np.where(number < 0, -1 - np.arange(len(number)), number)
