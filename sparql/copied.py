"""A graph that lives elsewhere, such as in a file, and is queried through a copy in Oxigraph."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import polars as pl
import pyoxigraph as ox

from kgpop.shapes.literals import canonical
from kgpop.shapes.terms import LITERAL, TRIPLE, frame, triples_of
from kgpop.sparql.embedded import EmbeddedGraph


class CopiedGraph(EmbeddedGraph):
    """`read` gives the original's quads in batches. `state(thorough)` is something that changes when it does."""

    def __init__(
        self,
        read: Callable[[], Iterable[list[ox.Quad]]],
        state: Callable[[bool], object],
        name: str,
        source: str | None,
        target: str | None,
    ) -> None:
        super().__init__(None, name, source, target)
        self._read, self._state = read, state
        self._copy()

    def _copy(self) -> None:
        typed_lines: list[bytes] = []

        def quads() -> Iterator[ox.Quad]:
            for batch in self._read():
                lines = (ox.serialize(batch, format=ox.RdfFormat.N_QUADS) or b"").split(b"\n")
                typed_lines.extend(line for line in lines if b'"^^<' in line)
                yield from batch

        store = ox.Store()
        store.bulk_extend(quads())
        self._store, self._typed_lines = store, typed_lines
        self._remember()

    def _remember(self) -> None:
        self._seen = {thorough: self._state(thorough) for thorough in (False, True)}
        vars(self).pop("_rewritten", None)

    def catch_up(self, *, thorough: bool = False) -> bool:
        if self._state(thorough) == self._seen[thorough]:
            return False
        self._copy()
        super().catch_up(thorough=True)
        return True

    @cached_property
    def rewrites_literals(self) -> bool:
        return False

    @cached_property
    def _rewritten(self) -> pl.DataFrame:
        """The triples whose literal the copy spells otherwise, with the `original`."""
        triples = triples_of(b"\n".join(self._typed_lines)) if self._typed_lines else frame([])
        triples = triples.with_columns(original=pl.col("object").str.extract(f"^({LITERAL})")).drop_nulls()
        triples = triples.with_columns(object=canonical(triples["original"]))
        return triples.filter(pl.col("object") != pl.col("original")).sort("original").unique(TRIPLE, keep="first")

    def as_written(self, triples: pl.DataFrame) -> pl.DataFrame:
        if self._rewritten.is_empty():
            return triples
        found = triples.join(self._rewritten, on=TRIPLE, how="left", maintain_order="left")
        return found.with_columns(object=pl.coalesce("original", "object")).drop("original")
