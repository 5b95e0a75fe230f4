"""The triples of each relation, or in a large graph those of some subjects, for the clues that counts cannot give."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import polars as pl

from kgpop.shapes.terms import TRIPLE, by_relation
from kgpop.shapes.values import Values

T = TypeVar("T")


@dataclass(frozen=True)
class Samples:
    """A relation is fetched when it is first needed."""

    source: Callable[[list[str]], dict[str, pl.DataFrame]]
    _fetched: dict[str, pl.DataFrame] = field(default_factory=dict)
    _derived: dict[tuple[Hashable, tuple[str, ...]], Any] = field(default_factory=dict)
    _hidden: dict[str, pl.DataFrame] = field(default_factory=dict)

    def fetch(self, relations: Iterable[str]) -> None:
        if missing := sorted(set(relations) - self._fetched.keys()):
            self._fetched.update(self.source(missing))

    def __getitem__(self, relation: str) -> pl.DataFrame:
        self.fetch([relation])
        rows, hidden = self._fetched[relation], self._hidden.get(relation)
        return rows if hidden is None else rows.join(hidden, on=TRIPLE, how="anti", maintain_order="left")

    def derived(self, name: Hashable, relations: Sequence[str], derive: Callable[[pl.DataFrame], T]) -> T:
        """Something that follows from the triples of some relations, which is kept until those change."""
        key = name, tuple(relations)
        if key not in self._derived:
            self.fetch(relations)
            self._derived[key] = derive(pl.concat(self[relation] for relation in relations))
        return self._derived[key]  # type: ignore[no-any-return]

    def values(self, relation: str) -> Values:
        return self.derived("values", [relation], lambda rows: Values.of(rows["object"]))

    def without(self, triples: pl.DataFrame) -> "Samples":
        hidden = by_relation(triples)
        return replace(self, _derived=self._unaffected(hidden), _hidden=hidden)

    def plus(self, triples: pl.DataFrame) -> "Samples":
        """Once the graph has got these."""
        added = by_relation(triples)
        fetched = {name: pl.concat([rows, added[name]]) for name, rows in self._fetched.items() if name in added}
        return Samples(self.source, self._fetched | fetched, self._unaffected(added))

    def _unaffected(self, changed: dict[str, pl.DataFrame]) -> dict[tuple[Hashable, tuple[str, ...]], Any]:
        return {key: value for key, value in self._derived.items() if changed.keys().isdisjoint(key[1])}
