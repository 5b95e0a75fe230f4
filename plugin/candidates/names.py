"""The index of a graph's names: what each entity and relation is called."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import polars as pl

from kgpop.candidates.values import Habit
from kgpop.shapes.terms import frame, local_name, text_of
from kgpop.shapes.vocabulary import ALIASES, KGP, LABELS
from kgpop.sparql.graph import Graph, in_parallel
from kgpop.sparql.lookups import relation_triples

_NAMING = (*LABELS, *ALIASES)


class Names:
    """Each part is fetched when it is first needed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._habits: dict[str, Habit] = {}

    def prepare(self) -> None:
        self._entities, self._relations  # noqa: B018

    def record(self, written: pl.DataFrame) -> None:
        """Take in triples that were added to the graph."""
        for relation in (relations := set(written["predicate"])):
            self._habits.pop(relation, None)
        labels = written.filter(pl.col("predicate").is_in(_NAMING))
        if "_entities" in vars(self):
            for label, entities in _by_label(labels).items():
                self._entities[label] = sorted({*entities, *self._entities.get(label, ())})
        if "_relations" in vars(self) and not (relations <= self._used and self._used.isdisjoint(labels["subject"])):
            del self._relations, self._used

    def entities(self, name: str) -> list[str]:
        forms = name.lower(), folded(name), folded(name).rstrip(".。")
        return next(filter(None, map(self._entities.get, forms)), [])

    def relations(self, name: str) -> list[str]:
        return next((tier[_key(name)] for tier in self._relations if _key(name) in tier), [])

    def habits(self, relations: list[str]) -> dict[str, Habit]:
        missing = [name for name in relations if name not in self._habits]
        self._habits.update(
            zip(missing, in_parallel(lambda name: Habit.sample(self._graph, name), missing), strict=True)
        )
        return {name: self._habits[name] for name in relations}

    @cached_property
    def _entities(self) -> dict[str, list[str]]:
        return _by_label(relation_triples(self._graph, list(_NAMING)))

    @cached_property
    def _used(self) -> set[str]:
        return {name for name in self._graph.select("relations", options=["names"])["relation"] if name not in KGP}

    @cached_property
    def _relations(self) -> list[dict[str, list[str]]]:
        """In order of trust: by the relation's own name, by its labels, then by the last part of a dotted name."""
        asked = frame(((relation, naming) for relation in self._used for naming in _NAMING), ("entity", "relation"))
        labels = self._graph.select("entity_values", asked)
        return [
            grouped((_key(local_name(relation)), relation) for relation in self._used),
            grouped(zip(map(_key, text_of(labels["value"])), asked["entity"].gather(labels["key"]), strict=True)),
            grouped((_key(local_name(relation).rpartition(".")[2]), relation) for relation in self._used),
        ]


def _by_label(labels: pl.DataFrame) -> dict[str, list[str]]:
    labels = labels.filter(pl.col("subject").str.starts_with("<"))
    return grouped(zip(map(str.lower, text_of(labels["object"])), labels["subject"], strict=True))


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return {key: sorted(values) for key, values in groups.items()}


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name))


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").lower().split())
