"""The small interface that kgpop needs from a graph, wherever it lives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import cached_property
from typing import Self, TypeVar

import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.terms import respell
from kgpop.sparql.templates import nested, render

# Result variables with these names are whole numbers. All others are terms, or for `roles` a list.
NUMBERS = ("key", "n", "values", "version", "literal")
THREADS = 2

T = TypeVar("T")
R = TypeVar("R")


class TooLarge(StoreError):
    """The server gave up on a request or cut its answer short. A smaller one may succeed."""


class Capped(TooLarge):
    """The answer stopped at the server's row limit."""

    def __init__(self, message: str, rows: pl.DataFrame) -> None:
        super().__init__(message)
        self.rows = rows


class Graph(ABC):
    """Reads see `source` and `target` together. Either is a graph's IRI, or None for the default graph."""

    values_batch: int
    """Rows of VALUES in one query."""
    write_batch: int | None = None
    """Quads in one transaction, or None where any number fits."""
    dialect: tuple[str, ...] = ()
    """Options that every query gets."""

    def __init__(self, name: str, source: str | None, target: str | None) -> None:
        self.name = name
        self.target = target or source
        self.scope = list(dict.fromkeys((source, self.target)))

    @abstractmethod
    def _rows(self, query: str) -> pl.DataFrame:
        """The whole answer as Turtle terms, or TooLarge."""

    @abstractmethod
    def insert(self, quads: pl.DataFrame) -> None: ...

    @abstractmethod
    def delete(self, quads: pl.DataFrame) -> None: ...

    @abstractmethod
    def drop(self, graph: str) -> None: ...

    def close(self) -> None:  # noqa: B027  (most graphs hold nothing)
        """Let go of the store. A traceback that a notebook keeps would otherwise hold its lock."""

    def on(self, graph: str | None) -> Self:
        """A view of another graph in the same store."""
        view = copy(self)
        view.target, view.scope = graph, [graph]
        return view

    @cached_property
    def has_triple_terms(self) -> bool:
        return True

    def answer(
        self, query: str, values: pl.DataFrame | None = None, options: Collection[str] = (), within: str | None = None
    ) -> pl.DataFrame:
        """The answer to one named query, or to another `within` which it runs, in one request; or TooLarge."""
        text = self._render(query, values, options)
        return _typed(self._rows(nested(within, text) if within else text))

    def _render(self, query: str, values: pl.DataFrame | None, options: Collection[str]) -> str:
        return render(query, values, self.scope, (*self.dialect, *options))

    def select(self, query: str, values: pl.DataFrame | None = None, options: Collection[str] = ()) -> pl.DataFrame:
        """The complete answer to a named query, in as many requests as that takes.

        Each row of `values` must contribute its own rows to the answer. It gets its position as `?key`
        unless it has a key already.
        """
        if values is None:
            return self._complete(query, None, options)
        if values.is_empty():
            # Not every server takes an empty VALUES block, so ask for a node that no graph holds.
            nothing = pl.DataFrame(dict.fromkeys(values.columns, "<urn:kgpop:nothing>") | {"key": 0})
            return self.answer(query, nothing, options).clear()
        if "key" not in values.columns:
            values = values.with_row_index("key")
        batches = values.iter_slices(self.values_batch)
        return pl.concat(in_parallel(lambda batch: self._complete(query, batch, options), batches))

    def match(self, given: dict[str, str]) -> pl.DataFrame:
        """The triples that have the given `subject`, `predicate` or `object`."""
        if any(term.startswith("_:") for term in given.values()):
            # A query cannot name a blank node, so the answer is filtered here.
            return self.match({part: term for part, term in given.items() if term[0] != "_"}).filter(**given)
        options = [f"given_{part}" for part in given] + ["any_subject"] * ("subject" not in given)
        return self.select("matching_triples", pl.DataFrame(given) if given else None, options)

    def _complete(self, query: str, values: pl.DataFrame | None, options: Collection[str]) -> pl.DataFrame:
        try:
            return self.answer(query, values, options)
        except TooLarge as error:
            if values is not None and len(values) > 1:
                halves = values.iter_slices((len(values) + 1) // 2)
                return pl.concat([self._complete(query, half, options) for half in halves])
            if isinstance(error, Capped):
                return _typed(self._pages(self._render(query, values, options), error.rows))
            raise StoreError(f"{error}; the query {query}.rq cannot be split any further") from None

    def _pages(self, query: str, capped: pl.DataFrame) -> pl.DataFrame:
        """Page through an answer. Virtuoso takes a large offset only outside the subquery that orders."""
        prologue, _, body = query.partition("SELECT")
        variables = " ".join(f"?{name}" for name in capped.columns)
        ordered = f"SELECT {variables} WHERE {{ {{ SELECT{body} }} }} ORDER BY {variables}"
        size, pages = max(len(capped) - 1, 1), list[pl.DataFrame]()
        while not pages or len(pages[-1]) == size:
            window = f"LIMIT {size} OFFSET {size * len(pages)}"
            pages.append(self._rows(f"{prologue}SELECT {variables} WHERE {{ {{ {ordered} }} }} {window}"))
        rows = pl.concat(pages)
        total = self._rows(f"{prologue}SELECT (COUNT(*) AS ?n) WHERE {{ {{ SELECT{body} }} }}")
        if rows.n_unique() != _typed(total).item():
            raise StoreError(f"{self.name} caps its answers, and its pages do not add up to the whole answer")
        return rows


def _typed(rows: pl.DataFrame) -> pl.DataFrame:
    def typed(column: pl.Series) -> pl.Series:
        if column.name in NUMBERS:
            return column.str.extract(r"\d+", 0).cast(pl.Int64)
        return column if column.name == "roles" else respell(column)

    return pl.DataFrame(map(typed, rows.cast(pl.String)))


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Queries release the GIL, so threads use both cores. A failure cancels what has not started."""
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
