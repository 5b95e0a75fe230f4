"""What a graph says about the nodes of one batch."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.shapes.arrays import Ints, Mask, cells, entries, find, marked
from kgpop.shapes.columns import positions
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.ontology import with_ancestors
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.statistics import tally
from kgpop.shapes.terms import local_name
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import TYPES

Holding = tuple[str, Role]
Lookup = Callable[[Sequence[Holding]], Sequence[Sequence[str]]]
"""The values that each entity has in a role, in order."""


def _no_lookup(asked: Sequence[Holding]) -> list[list[str]]:
    raise LookupError("a part of a neighbourhood cannot ask the graph")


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
    lookup: Lookup
    parents: Mapping[str, set[str]]
    """Of each class."""
    changes: tuple[tuple[Triples, int], ...] = ()
    """What `plus` and `minus` have made of the graph, which `lookup` knows nothing of."""

    def facts_at(self, asked: Sequence[Holding]) -> list[list[Fact]]:
        """For each entity and role, the triples in which it holds that."""
        found = []
        for (entity, role), values in zip(asked, self.lookup(asked), strict=True):
            if changed := self._changed_values.get((entity, role)):
                values = sorted(value for value in {*values, *changed} if changed.get(value, 1) > 0)
            found.append([role.fact(entity, value) for value in values])
        return found

    @cached_property
    def _changed_values(self) -> dict[Holding, dict[str, int]]:
        changed: dict[Holding, dict[str, int]] = defaultdict(dict)
        for triples, sign in self.changes:
            for subject, relation, value in self.numbering.facts(triples):
                changed[subject, Role(relation, Side.SUBJECT)][value] = sign
                changed[value, Role(relation, Side.OBJECT)][subject] = sign
        return changed

    def are_members(self, nodes: Ints, classes: tuple[str, ...] | frozenset[str]) -> Mask:
        """Of any of the classes, or of a subclass."""
        node, own, _ = entries(self.classes, nodes)
        return marked(node[self.subclasses(classes)[own]], len(nodes))

    @cached_property
    def subclasses(self) -> Callable[[tuple[str, ...] | frozenset[str]], Mask]:
        """Which of the `class_names` lie within any of some classes."""
        within = defaultdict(list)
        for number, name in enumerate(self.class_names.to_list()):
            for ancestor in with_ancestors([name], self.parents):
                within[ancestor].append(number)
        size = len(self.class_names)
        return cache(
            lambda classes: marked(np.array([n for one in within.keys() & classes for n in within[one]], int), size)
        )

    def tag_words(self, tag: int) -> str:
        """What a node with the tag is. Tags number the roles, and then the classes."""
        roles = 2 * len(self.numbering.relations)
        if tag < roles:
            return self.numbering.role(tag).with_article
        return f"of type {local_name(self.class_names[tag - roles])}"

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

    def around(self, triples: Triples) -> tuple["Neighbourhood", Triples]:
        """Only what bears on some candidates, and those in its numbering. It has no `lookup`, so it can travel."""
        size = self.values.shape[0]
        is_kept = marked(np.append(triples.subject, triples.object), size)
        nodes, number = np.flatnonzero(is_kept), is_kept.cumsum() - 1
        entities, pairs = int(is_kept[: triples.entities].sum()), triples.pairs(size)
        part = Neighbourhood(
            Numbering(self.numbering.nodes.gather(nodes), entities, self.numbering.relations),
            self.values[nodes],
            self.classes[nodes],
            self.class_names,
            number[pairs // size] * len(nodes) + number[pairs % size],
            self.links[find(pairs, self.pairs)],
            _no_lookup,
            self.parents,
        )
        return part, Triples(number[triples.subject], triples.relation, number[triples.object], entities)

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
        changes = (*self.changes, (triples, sign))
        return replace(self, values=values, classes=self.classes + classes, links=self.links + links, changes=changes)
