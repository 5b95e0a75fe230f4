"""The relations of a graph by their names."""

import difflib
import re
from collections import defaultdict
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from kgpop.candidates.schema import Schema
from kgpop.shapes.literals import Literal
from kgpop.shapes.names import folded, name_words, tidy, unwrapped
from kgpop.shapes.terms import local_name
from kgpop.shapes.vocabulary import ALIASES, KGP, LABELS, RDF, is_bookkeeping
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import relation_sizes

_FILLERS = frozenset(("a", "an", "the", "is", "are", "was", "were", "has", "have", "had"))
# How sentences put the commonest relations, and what graphs call them. Only the graph's own names come before these.
_PHRASES = {
    "born in": "birth place, birth year, birth date",
    "born at": "birth place",
    "born on": "birth date",
    "city of birth": "birth place",
    "died in": "death place, death year, death date",
    "died at": "death place",
    "died on": "death date",
    "city of death": "death place",
    "married to": "spouse",
    "works for": "employer",
    "works at": "employer",
    "employed by": "employer",
    "located in": "location",
    "headquartered in": "headquarters, headquarter, headquarters location",
    "founded by": "founder",
    "directed by": "director",
    "written by": "author, writer",
    "owned by": "owner",
    "published by": "publisher",
}
_FAR_COMMONER = 10
_TYPING = ("isa", "isan", "instanceof", "type", "a")


class Match(NamedTuple):
    relation: str
    is_inverted: bool = False


class Relations:
    def __init__(self, graph: Graph, schema: Schema) -> None:
        self._graph, self._schema = graph, schema

    @cached_property
    def _used(self) -> set[str]:
        # Wikibase declares all of its relations, and a scan for them would not end.
        if self._graph.is_remote and self._schema.described_by:
            return set(self._schema.described_by)
        used, written = self._graph.shelf.kept("relations", partial(self._graph.select, "relations", options=["names"]))
        return {name for name in (*used["relation"], *written["predicate"]) if name not in KGP}

    @cached_property
    def _names(self) -> list[list[tuple[str, str]]]:
        """Names with their relations, in order of trust: their own, labels, aliases, and the ends of dotted ones."""
        relations = sorted(self._used | self._schema.properties)
        said = [
            (link, Literal.parse(value).text, name)
            for name, link, value in self._schema.annotations(relations, LABELS + ALIASES)
            if value[0] == '"'
        ]
        return [
            [(local_name(name), name) for name in relations],
            *([(text, name) for link, text, name in said if link in links] for links in (LABELS, ALIASES)),
            [(local_name(name).rpartition(".")[2], name) for name in relations],
        ]

    @cached_property
    def _tiers(self) -> list[dict[str, set[str]]]:
        tiers: list[dict[str, set[str]]] = []
        for key in (folded, _words):
            for names in self._names:
                tiers.append(defaultdict(set))
                for text, relation in names:
                    tiers[-1][key(text)].add(relation)
        return tiers

    def prepare(self) -> None:
        self._tiers  # noqa: B018

    def record(self, written: pl.DataFrame) -> None:
        if "_used" in vars(self):
            is_described = not self._used.isdisjoint(written["subject"])
            if is_described or not self._used.issuperset(written["predicate"]):
                self._used.update(written["predicate"])
                for name in ("_names", "_tiers"):
                    vars(self).pop(name, None)

    def is_name(self, text: str) -> bool:
        return any(folded(text) in tier for tier in self._tiers[:2])

    def match(self, name: str) -> list[list[Match]]:
        """The ways to read a name, each with the relations that it may be. Only a phrase can have several ways."""
        name = re.sub("^(per|org):", "", unwrapped(tidy(name)))  # the prefixes of slot filling
        if found := self._named(name):
            return [[self._as_used(relation) for relation in found]]
        if folded(name) in _TYPING:
            return [[Match(RDF.type)]]
        phrase = next((names for phrase, names in _PHRASES.items() if _words(phrase) == _words(name)), "")
        if ways := [[*map(self._as_used, found)] for one in phrase.split(", ") if (found := self._named(one))]:
            return ways
        words = name_words(name)  # Paris is the capital of France
        if words[-1:] == ["of"] and (found := self._named(" ".join(words[:-1]))):
            return [[Match(relation, not is_inverted) for relation, is_inverted in map(self._as_used, found)]]
        return []

    def _named(self, name: str) -> list[str]:
        keys = [folded(name)] * len(self._names) + [_words(name)] * len(self._names)
        found = next((tier[key] for tier, key in zip(self._tiers, keys, strict=True) if key and key in tier), set())
        preferences = (
            lambda relation: not is_bookkeeping(relation),
            lambda relation: local_name(relation) == name,
            self._used.__contains__,
            self._schema.properties.__contains__,
        )
        for is_preferred in preferences:
            found = set(filter(is_preferred, found)) or found
        if len(found) > 1 and (sizes := relation_sizes(self._graph, found)):
            found = {relation for relation, size in sizes.items() if size * _FAR_COMMONER > max(sizes.values())}
        return sorted(found)

    def _as_used(self, relation: str) -> Match:
        """A graph that states only a relation's inverse should go on doing so."""
        inverses = sorted(self._used.intersection(self._schema.inverses.get(relation, ())))
        return Match(inverses[0], True) if inverses and relation not in self._used else Match(relation)

    def nearest(self, name: str) -> list[str]:
        by_key = {
            folded(text): relation
            for names in self._names[1::-1]
            for text, relation in names
            if not is_bookkeeping(relation)
        }
        return list(dict.fromkeys(by_key[key] for key in difflib.get_close_matches(folded(name)[:100], by_key, 3, 0.5)))


def _words(name: str) -> str:
    """The same for `birthPlace`, `place of birth` and `has birth place`. A last `of` stays: it turns one round."""
    words = [word for word in name_words(name) if word not in _FILLERS]
    if len(words) == 3 and words[1] == "of":
        words = [words[2], words[0]]
    return " ".join(words)
