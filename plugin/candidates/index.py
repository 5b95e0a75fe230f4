"""An index from names to terms that tolerates other spellings."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

import numpy as np
import polars as pl

from kgpop.candidates.variants import Wording
from kgpop.shapes.columns import strings
from kgpop.shapes.names import Likeness, Name, folded, plain_keys

# A word that more names have says too little about any of them.
_MOST_WITH_A_WORD = 300


class Hit(NamedTuple):
    likeness: Likeness
    term: str
    qualifier: str = ""
    """What the graph's name has beyond the one that was sought."""


class _Rows:
    """Row numbers by key. Only the keys' hashes are kept, as a dictionary would be far larger."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table, self._hashes, self._rows = table, table["hash"].to_numpy().data, table["row"].to_numpy().data
        self._added: dict[str, list[int]] = defaultdict(list)

    @classmethod
    def of(cls, keys: Iterable[Iterable[str]]) -> "_Rows":
        keyed = ((crc32(key.encode()), row) for row, some in enumerate(keys) for key in some)
        table = np.fromiter(keyed, dtype=np.dtype((np.uint32, 2))).reshape(-1, 2)
        return cls(pl.DataFrame({"hash": table[:, 0], "row": table[:, 1]}).sort("hash"))

    def add(self, keys: Iterable[str], row: int) -> None:
        for key in keys:
            self._added[key].append(row)

    def having(self, key: str, most: int | None = None) -> list[int]:
        """None at all if there are more than `most`."""
        start = bisect_left(self._hashes, code := crc32(key.encode()))
        end = bisect_right(self._hashes, code, start)
        added = self._added.get(key, [])
        return [] if most and end - start + len(added) > most else self._rows[start:end].tolist() + added


class NameIndex:
    def __init__(self, named: pl.DataFrame | None = None, keys: pl.DataFrame | None = None) -> None:
        """From each `name` with its `term`, and the `keys` that an earlier index of those had."""
        self._names, self._terms = (strings([]) if named is None else named[column] for column in ("name", "term"))
        self._added: list[tuple[str, str]] = []
        self._by_key = _Rows.of(self._all_keys()) if keys is None else _Rows(keys)

    def _all_keys(self) -> Iterator[Iterable[str]]:
        named = zip(self._names, plain_keys(self._names), strict=True)
        return ((plain,) if plain else _keys(name) for name, plain in named)

    @property
    def keys(self) -> pl.DataFrame:
        return self._by_key.table

    @cached_property
    def _by_word(self) -> _Rows:
        return _Rows.of(Wording.of(name).words for name in (*self._names, *(name for name, _ in self._added)))

    def add(self, name: str, term: str) -> None:
        row = len(self._names) + len(self._added)
        self._added.append((name, term))
        self._by_key.add(_keys(name), row)
        if "_by_word" in vars(self):
            self._by_word.add(Wording.of(name).words, row)

    def find(self, name: Name) -> list[Hit]:
        near = self._entries(row for key in {name.whole, name.core} for row in self._by_key.having(key))
        return sorted({hit for known, term in near if (hit := compared(name, known, term))})

    def variants(self, name: Name) -> list[str]:
        """The terms whose names this one may be another spelling of. They share one of its two rarest words."""
        wording = Wording.of(name.text)
        sharing = sorted(
            filter(None, (self._by_word.having(word, _MOST_WITH_A_WORD) for word in wording.words)), key=len
        )
        rows = {row for rows in sharing[:2] for row in rows}
        rows.update(row for key in _keys(name.text) for row in self._by_key.having(key, _MOST_WITH_A_WORD))
        return sorted({term for known, term in self._entries(rows) if wording.may_be(Wording.of(known))})

    def _entries(self, rows: Iterable[int]) -> Iterator[tuple[str, str]]:
        size = len(self._names)
        return ((self._names[row], self._terms[row]) if row < size else self._added[row - size] for row in rows)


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
