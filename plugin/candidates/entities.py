"""The nodes of a graph by their names: labels, aliases, and the last parts of their IRIs."""

import re
from collections import Counter
from functools import cached_property, partial

import polars as pl

from kgpop.candidates.habits import Habits
from kgpop.candidates.index import Hit, NameIndex, compared
from kgpop.candidates.spellings import held_spellings
from kgpop.shapes.columns import strings
from kgpop.shapes.literals import Literal
from kgpop.shapes.names import Likeness, Name
from kgpop.shapes.terms import frame, literal, local_name, mint
from kgpop.shapes.vocabulary import ALIASES, LABELS, OWL, OWN, TYPES
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import entity_roles, relation_triples, role_values
from kgpop.sparql.shelf import Kept

NAMING = (*LABELS, *ALIASES)
# The names of a larger endpoint are not fetched. `size_probe.rq` counts up to this.
MOST_INDEXED_TRIPLES = 10_000_000
_LONGEST_NAME = 500
_KEPT = ("labels", "keys of labels", "addresses", "keys of addresses")


class Entities:
    def __init__(self, graph: Graph, habits: Habits) -> None:
        self._graph, self._habits = graph, habits

    @cached_property
    def is_indexed(self) -> bool:
        return not self._graph.is_remote or self._graph.select("size_probe").item() < MOST_INDEXED_TRIPLES

    def fetch(self) -> None:
        """Do the part of `prepare` that is the graph's."""
        if self.is_indexed and "_indexes" not in vars(self):
            self._fetched  # noqa: B018

    @cached_property
    def _fetched(self) -> dict[str, Kept] | list[pl.DataFrame]:
        """The kept indexes, or else the labels and the nodes."""
        if len(kept := self._graph.shelf.get(_KEPT)) == len(_KEPT):
            return kept
        sides = (partial(Graph.select, query="entities", options=[side]) for side in ("subject", "object"))
        return self._graph.run([partial(relation_triples, relations=list(NAMING)), *sides])

    @cached_property
    def _indexes(self) -> tuple[NameIndex, NameIndex]:
        """By label, and by IRI where that says something else."""
        fetched = self._fetched
        del self._fetched
        if isinstance(fetched, dict):
            labelled, label_keys, addressed, address_keys = (fetched[name].table for name in _KEPT)
            indexes = NameIndex(labelled, label_keys), NameIndex(addressed, address_keys)
            _add(indexes, fetched[_KEPT[0]].written)
            return indexes
        labels, *sides = fetched
        labelled, nodes = _by_label(labels), pl.concat([labels["subject"], *(side["entity"] for side in sides)])
        addressed = _by_address(nodes.unique()).join(labelled, on=["name", "term"], how="anti")
        indexes = NameIndex(labelled), NameIndex(addressed)
        self._graph.shelf.put(dict(zip(_KEPT, (labelled, indexes[0].keys, addressed, indexes[1].keys), strict=True)))
        return indexes

    def prepare(self) -> None:
        if self.is_indexed:
            self._indexes  # noqa: B018

    def record(self, written: pl.DataFrame) -> None:
        vars(self).pop("_fetched", None)
        if "_indexes" in vars(self):
            _add(self._indexes, written)

    def find(self, name: Name, relation: str) -> list[Hit]:
        """The best first. A label outranks an IRI that matches as well."""
        by_label, by_address = (
            (index.find(name) for index in self._indexes) if self.is_indexed else self._ask(name, relation)
        )
        labelled = {hit.likeness for hit in by_label if hit.likeness <= Likeness.SPELLING}
        return sorted(by_label + [hit for hit in by_address if hit.likeness not in labelled])

    def variants(self, name: Name) -> list[str]:
        return [term for index in self._indexes for term in index.variants(name)] if self.is_indexed else []

    def _ask(self, name: Name, relation: str) -> tuple[list[Hit], list[Hit]]:
        """Without an index only a few spellings can be tried, in the namespaces of the relation's own triples."""
        forms = sorted({name.text, name.text.title(), name.text.capitalize(), name.text.lower()})
        labels = [literal(form) + language for form in forms for language in ("", "@en", "@mul")]
        found = (self._graph.match({"object": label}).filter(pl.col("predicate").is_in(NAMING)) for label in labels)
        by_label = [
            (Literal.parse(label).text, term) for rows in found for term, label in rows["subject", "object"].rows()
        ]
        ends = Counter(
            match[1] for side in self._habits[relation].ends for term in side if (match := re.match("<(.*[/#])", term))
        )
        guesses = {f"<{mint(space, form)}>": form for space, _ in ends.most_common(2) for form in forms}
        by_address = [(guesses[guess], term) for guess, term in held_spellings(self._graph, guesses).items()]
        labelled, addressed = (
            [hit for pair in pairs if pair[1][0] == "<" and (hit := compared(name, *pair))]
            for pairs in (by_label, by_address)
        )
        return labelled, addressed

    def without_twins(self, terms: list[str]) -> list[str]:
        """Of those that owl:sameAs makes one, also by way of a third, the one with the most triples."""
        asked = pl.DataFrame({"entity": terms * 2, "relation": OWL.sameAs, "side": [0] * len(terms) + [1] * len(terms)})
        groups = {term: {term} for term in terms}
        for one, other in role_values(self._graph, asked).select("subject", "object").rows():
            joined = groups.get(one, {one}) | groups.get(other, {other})
            groups |= dict.fromkeys(joined, joined)
        if all(len(groups[term].intersection(terms)) == 1 for term in terms):
            return terms
        sizes = dict(entity_roles(self._graph, strings(terms)).group_by("key").agg(pl.sum("n")).rows())
        size = {term: sizes.get(key, 0) for key, term in enumerate(terms)}
        return sorted({max(sorted(groups[term].intersection(terms)), key=size.__getitem__) for term in terms})

    def classes(self, terms: list[str]) -> dict[str, set[str]]:
        asked = pl.DataFrame(
            [(term, typing, 0) for term in terms for typing in TYPES], ["entity", "relation", "side"], orient="row"
        )
        found: dict[str, set[str]] = {term: set() for term in terms}
        for term, name in role_values(self._graph, asked).select("subject", "object").rows():
            found[term].add(name)
        return found

    def linked(self, terms: list[str], others: list[str]) -> list[str]:
        """Those that have one of the others as a value."""
        if not (pairs := [(term, other) for term in terms for other in others]):
            return []
        found = self._graph.select("pair_relations", frame(pairs, ("entity", "value")))
        return sorted({pairs[key][0] for key in found["key"]})


def _add(indexes: tuple[NameIndex, NameIndex], written: pl.DataFrame) -> None:
    labels = _by_label(written.filter(pl.col("predicate").is_in(NAMING)))
    addresses = _by_address(pl.concat([written["subject"], written["object"]]).unique())
    for index, rows in zip(indexes, (labels, addresses), strict=True):
        for name, term in rows.select("name", "term").rows():
            index.add(name, term)


def _by_label(labels: pl.DataFrame) -> pl.DataFrame:
    is_name = pl.col("object").str.starts_with('"') & (pl.col("object").str.len_bytes() < _LONGEST_NAME)
    labels = labels.filter(pl.col("subject").str.starts_with("<"), is_name)
    names = labels["object"].str.extract(r'^"([^\\]*)"[^"\\]*$')
    escaped = names.is_null().arg_true()
    names = names.scatter(escaped, strings([Literal.parse(label).text for label in labels["object"].gather(escaped)]))
    return pl.DataFrame({"name": names, "term": labels["subject"]}).unique()


def _by_address(terms: pl.Series) -> pl.DataFrame:
    terms = terms.filter(terms.str.starts_with("<") & ~terms.str.starts_with(f"<{OWN.base}"))
    # DBpedia's names may hold slashes.
    names = terms.str.extract(r"/resource/([^#%\\]+)>$").fill_null(terms.str.extract(r"[/#]([^/#%\\]+)>$"))
    encoded = names.is_null().arg_true()
    names = names.scatter(encoded, strings([local_name(term) for term in terms.gather(encoded)]))
    return pl.DataFrame({"name": names.str.replace_all("_", " ", literal=True), "term": terms})
