"""All links between a small graph's entities, in memory, for the patterns that no look-up can find."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.shapes.arrays import Floats, Ints, cells, entries, find, greatest, pick, ranks, runs
from kgpop.shapes.columns import distinct, places, positions
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.statistics import tally
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import TYPES

# Paths are followed from the end with fewer links, unless even that is a hub.
_MOST_LINKS = 300
_SAMPLED_FACTS = 500


class Web:
    """Each fact is a link from its subject, and one from its object in the opposite role."""

    def __init__(self, facts: pl.DataFrame) -> None:
        self._nodes = distinct(pl.concat([facts["subject"], facts["object"]]))
        self._relations = distinct(facts["predicate"])
        # The last node and relation stand for those that it does not have.
        self._size, self._roles = len(self._nodes) + 1, 2 * len(self._relations) + 2
        subject, value = (positions(facts[end], self._nodes) for end in ("subject", "object"))
        role = 2 * positions(facts["predicate"], self._relations)
        self._facts = Triples(subject, role // 2, value, self._size)
        self._is_typing = facts["predicate"].is_in(TYPES).to_numpy()
        links = np.hstack([[subject, value, role], [value, subject, role + 1]])[:, ~np.tile(self._is_typing, 2)]
        self._start, self._end, self._role = links[:, np.lexsort(links[::-1])]
        self._pairs = self._start * self._size + self._end
        self._first_link = np.searchsorted(self._start, np.arange(self._size + 1))

    def prepare(self) -> None:
        self._rules, self._traits  # noqa: B018

    def renumbered(self, triples: Triples, numbering: Numbering) -> Triples:
        node = places(numbering.nodes, self._nodes)
        relation = places(numbering.relation_terms, self._relations)
        return Triples(node[triples.subject], relation[triples.relation], node[triples.object], self._size)

    def best_path(self, triples: Triples) -> Floats:
        """Of the kinds of two-step path between its ends, the greatest share that its relation joins too."""
        triple, rule = self._paths(triples)
        rules, shares = self._rules
        return greatest(triple, pick(shares, find(rule, rules), 0), len(triples))

    def _paths(self, triples: Triples) -> tuple[Ints, Ints]:
        """The triple of each path, and a code for its relation with the roles of the path's two ends."""
        links = np.diff(self._first_link)
        swapped = links[triples.subject] > links[triples.object]
        near, far = np.where(swapped, [triples.object, triples.subject], [triples.subject, triples.object])
        triple, near_link = runs(self._first_link[near], links[near] * (links[near] <= _MOST_LINKS))
        start, end = (self._pairs.searchsorted(far[triple] * self._size + self._end[near_link] + n) for n in (0, 1))
        path, far_link = runs(start, end - start)
        triple, roles = triple[path], self._role[np.stack([near_link[path], far_link])]
        first, last = np.where(swapped[triple], roles[::-1], roles)
        return triple, (triples.relation[triple] * self._roles + first) * self._roles + last

    @cached_property
    def _rules(self) -> tuple[Ints, Floats]:
        facts = self._facts[~self._is_typing]
        sampled = ranks(facts.relation, _scattered(facts)) < _SAMPLED_FACTS
        rules, found = np.unique(self._paths(facts[sampled])[1], return_counts=True)
        relation, first, last = np.unravel_index(rules, (self._roles,) * 3)
        share_sampled = np.minimum(_SAMPLED_FACTS / np.bincount(facts.relation)[relation], 1)
        arriving = tally(self._end, self._role, 1, (self._size, self._roles))
        paths = cells((arriving.T @ arriving).tocsr(), first, last)
        return rules, np.minimum((found - 1) / share_sampled / (paths + 5), 1)

    def peers(self, triples: Triples) -> Floats:
        """A trait is a role with its value. Of the subject's, the greatest share of holders that have the triple's."""
        traits, holders, by_node, by_role = self._traits
        wanted = find(2 * triples.relation * self._size + triples.object, traits)
        asked, row = np.unique(wanted[wanted >= 0], return_inverse=True)
        triple = np.flatnonzero(wanted >= 0)
        both = holders[asked] @ by_node
        both.sort_indices()
        own, trait, _ = entries(by_node, triples.subject[triple])
        own, trait = (column[trait != asked[row[own]]] for column in (own, trait))
        share = cells(both, row[own], trait) / (cells(by_role, 2 * triples.relation[triple[own]], trait) + 3)
        return greatest(triple[own], share, len(triples))

    @cached_property
    def _traits(self) -> tuple[Ints, csr_array, csr_array, csr_array]:
        """Their codes, and the counts [trait, node], [node, trait] and [role, trait]. The last two skip unique ones."""
        typed = self._facts[self._is_typing]
        node = np.append(self._start, typed.subject)
        role, value = np.append(self._role, 2 * typed.relation), np.append(self._end, typed.object)
        traits, trait, counts = np.unique(role * self._size + value, return_inverse=True, return_counts=True)
        shape, is_shared = (self._size, len(traits)), counts[trait] > 1
        by_node = tally(node[is_shared], trait[is_shared], 1, shape)
        by_role = (tally(role, node, 1, (self._roles, self._size)) > 0).astype(np.int64) @ by_node
        by_role.sort_indices()
        return traits, tally(trait, node, 1, shape[::-1]), by_node, by_role


def _scattered(triples: Triples) -> Floats:
    """A fixed order that follows neither end."""
    return (triples.subject * 0.6180339887 + triples.object * 0.4142135624) % 1
