"""What a graph says about the nodes of one batch."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.shapes.arrays import Ints, Mask, cells, find
from kgpop.shapes.columns import positions
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.statistics import tally
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import TYPES


@dataclass(frozen=True)
class Neighbourhood:
    numbering: Numbering
    values: csr_array
    """[node, role]: how many values the node has in the role."""
    classes: csr_array
    """[node, class]"""
    class_names: pl.Series
    pairs: Ints
    """Sorted codes of the candidates' ordered pairs of nodes, and of the reverse of each."""
    links: csr_array
    """[pair, role]: 1 where the pair's first node has the second as a value in the role."""

    def pair(self, first: Ints, second: Ints) -> Ints:
        return find(first * self.values.shape[0] + second, self.pairs)

    def holds(self, triples: Triples) -> Mask:
        return cells(self.links, self.pair(triples.subject, triples.object), 2 * triples.relation) > 0

    def class_given(self, triples: Triples) -> Ints:
        """The class that each triple gives its subject, or -1."""
        is_typing = np.array([relation in TYPES for relation in self.numbering.relations], dtype=bool)
        given, rows = np.full(len(triples), -1), np.flatnonzero(is_typing[triples.relation])
        if len(rows):
            given[rows] = positions(self.numbering.nodes.gather(triples.object[rows]), self.class_names)
        return given

    def plus(self, candidates: Triples) -> "Neighbourhood":
        """The neighbourhood if the graph also held these."""
        return self._changed(candidates, 1)

    def minus(self, facts: Triples) -> "Neighbourhood":
        return self._changed(facts, -1)

    def _changed(self, triples: Triples, sign: int) -> "Neighbourhood":
        if not len(triples):
            return self
        pairs = np.append(self.pair(triples.subject, triples.object), self.pair(triples.object, triples.subject))
        links = tally(pairs, np.append(2 * triples.relation, 2 * triples.relation + 1), sign, self.links.shape)
        given = self.class_given(triples)
        classes = tally(triples.subject[given >= 0], given[given >= 0], sign, self.classes.shape)
        values = self.values + sign * triples.counts(self.values.shape)
        return replace(self, values=values, classes=self.classes + classes, links=self.links + links)
