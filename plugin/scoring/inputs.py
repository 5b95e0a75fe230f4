"""What scoring knows: what the extractor said, and what the graph says about the same entities."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from kgpop.arrays import Floats, Ints, Mask, cells, find
from kgpop.shapes.statistics import tally
from kgpop.triples import Triples


@dataclass(frozen=True)
class Statements:
    """One row for each piece of evidence."""

    candidate: Ints
    sentence: Ints
    """A statement with no source is a sentence of its own, with a negative number."""
    score: Floats
    scored: Mask
    """False where the score is only a default."""
    link_score: Floats
    """The product of the linker's scores for both ends; 1 for a statement about entities."""
    link_belief: Floats
    """The same for kgpop's own belief in the links."""


@dataclass(frozen=True)
class Neighbourhood:
    values: csr_array
    """[node, role]: how many values the node has in the role."""
    classes: csr_array
    """[node, class]"""
    pairs: Ints
    """Sorted codes of the candidates' ordered pairs of nodes, and of the reverse of each."""
    links: csr_array
    """[pair, role]: 1 where the pair's first node has the second as a value in the role."""

    def pair(self, first: Ints, second: Ints) -> Ints:
        return find(first * self.values.shape[0] + second, self.pairs)

    def holds(self, triples: Triples) -> Mask:
        return cells(self.links, self.pair(triples.subject, triples.object), 2 * triples.relation) > 0

    def without(self, facts: Triples) -> "Neighbourhood":
        """The neighbourhood if the graph did not hold these facts."""
        values, role = facts.counts(self.values.shape), 2 * facts.relation
        pairs = np.concatenate([self.pair(facts.subject, facts.object), self.pair(facts.object, facts.subject)])
        links = tally(pairs, np.concatenate([role, role + 1]), 1, self.links.shape)
        return replace(self, values=self.values - values, links=self.links - links)
