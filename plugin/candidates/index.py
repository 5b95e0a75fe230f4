"""An index from names to terms that tolerates other spellings."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from kgpop.shapes.names import Likeness, Name, folded, plain_keys


class Hit(NamedTuple):
    likeness: Likeness
    term: str
    qualifier: str = ""
    """What the graph's name has beyond the one that was sought."""


class NameIndex:
    """Only the hashes of the names' keys are kept beside the two columns, as a dictionary would be far larger."""

    def __init__(self, names: pl.Series, terms: pl.Series) -> None:
        self._names, self._terms = names, terms
        keyed = (
            (hash(key), row)
            for row, (name, plain) in enumerate(zip(names, plain_keys(names), strict=True))
            for key in ((plain,) if plain else _keys(name))
        )
        table = np.fromiter(keyed, dtype=np.dtype((np.int64, 2))).reshape(-1, 2)
        self._hashes, self._rows = np.ascontiguousarray(table[np.argsort(table[:, 0])].T)
        self._added: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def add(self, name: str, term: str) -> None:
        for key in _keys(name):
            self._added[key].append((name, term))

    def find(self, name: Name) -> list[Hit]:
        return sorted({hit for known, term in self._near(name) if (hit := compared(name, known, term))})

    def _near(self, name: Name) -> Iterator[tuple[str, str]]:
        for key in {name.whole, name.core}:
            start, end = self._hashes.searchsorted([hash(key), hash(key) + 1])
            yield from ((self._names[row], self._terms[row]) for row in self._rows[start:end].tolist())
            yield from self._added.get(key, ())


def compared(name: Name, known_name: str, term: str) -> Hit | None:
    known = Name.parse(known_name)
    if (likeness := name.likeness(known)) is not None:
        return Hit(likeness, term, known.qualifier if likeness is Likeness.QUALIFIER else "")
    head, _, region = known.text.partition(", ")
    return Hit(Likeness.REGION, term, region) if folded(head) == name.whole else None


def _keys(text: str) -> set[str]:
    name = Name.parse(text)
    head, comma, _ = name.text.partition(", ")
    return {name.whole, name.core, folded(head) if comma else name.whole}
