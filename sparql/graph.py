"""The small interface that kgpop needs from a graph, wherever it lives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property, partial
from threading import Event
from typing import Any, Self, TypeVar

import polars as pl

from kgpop.errors import StoreError
from kgpop.shapes.columns import replaced, those_matching, whole_numbers
from kgpop.shapes.terms import ILLEGAL_IRI, legal_iri, respell
from kgpop.sparql.shelf import Shelf
from kgpop.sparql.templates import NAMED_GRAPHS, nested, projection, render, update
from kgpop.threads import in_parallel
from kgpop.workers import Workers

# Result variables with these names are whole numbers. All others are terms, or for `roles` a list.
NUMBERS = ("key", "n", "values", "version", "literal")
_VALUES_IN_A_JOB = 5_000
# Naming the graphs makes a scan twice as fast, but each look-up then asks every one of them.
_FEW_GRAPHS = 4

R = TypeVar("R")


class TooLarge(StoreError):
    """The server gave up on a request or cut its answer short. A smaller one may succeed."""


class Capped(TooLarge):
    """The answer stopped at the server's row limit."""

    def __init__(self, message: str, rows: pl.DataFrame) -> None:
        super().__init__(message)
        self.rows = rows


class Graph(ABC):
    """Reads see `source`, or without one all of the user's graphs, together with `target`.

    A graph is named by its IRI, and None is the default graph.
    """

    values_batch: int
    """Rows of VALUES in one query."""
    write_batch: int | None = None
    """Quads in one transaction, or None where any number fits."""
    dialect: tuple[str, ...] = ()
    """Options that every query gets."""
    is_exclusive = False
    """Whether nobody else can change the graph at present."""
    is_remote = False
    """Whether it is behind an endpoint, where scans are dear and a blank node's label holds within one answer."""
    is_portable = False
    """Whether another process can read it too."""
    workers: Workers | None = None
    shelf = Shelf()
    halted: Event | None = None
    """Once it is set, queries fail."""

    def __init__(self, name: str, source: str | None, target: str | None) -> None:
        self.name, self.source = name, source
        self.target = target or source

    @abstractmethod
    def rows(self, query: str) -> pl.DataFrame:
        """The whole answer to a query's text as Turtle terms, or TooLarge."""

    @abstractmethod
    def pass_through(self, query: str, accept: str, graphs: Sequence[str]) -> tuple[bytes, str]:
        """The answer to anyone's query, and its media type. A store asks the given graphs, or else those it reads."""

    @abstractmethod
    def update(self, text: str) -> None: ...

    def insert(self, quads: pl.DataFrame) -> None:
        self.update(update("INSERT", quads))

    def delete(self, quads: pl.DataFrame) -> None:
        self.update(update("DELETE", quads))

    def drop(self, graph: str) -> None:
        self.update(f"DROP SILENT GRAPH {graph}")

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keep kgpop's other runs out meanwhile. It may be entered again while it is held."""

    def writable(self) -> AbstractContextManager[None]:
        """Open the graph for writing meanwhile, where that takes a step of its own."""
        return nullcontext()

    def catch_up(self, *, thorough: bool = False) -> bool:
        """See what others have changed since, and say whether they did, where there is a way to tell."""
        if thorough:
            vars(self).pop("scope", None)
        return False

    def close(self) -> None:  # noqa: B027  (most graphs hold nothing)
        """Let go of the store. A traceback that a notebook keeps would otherwise hold it open."""

    @cached_property
    def scope(self) -> list[str | None]:
        """The graphs that are read."""
        if self.source or not self.has_named_graphs:
            return list(dict.fromkeys((self.source, self.target)))
        names = sorted(self.select("named_graphs")["graph"])
        if len(names) <= _FEW_GRAPHS and all(name[0] == "<" and self.can_name(name) for name in names):
            return list(dict.fromkeys((None, *names, self.target)))
        return [None, NAMED_GRAPHS]

    def on(self, *graphs: str | None) -> Self:
        """A view of other graphs in the same store."""
        view = copy(self)
        view.scope = list(graphs)
        return view

    def alone(self) -> Self:
        """A view for a job, which hands no work on."""
        view = self.on(*self.scope)
        view.workers = None
        return view

    def __copy__(self) -> Self:
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        return view

    def __getstate__(self) -> dict[str, Any]:
        """What a worker gets."""
        return {name: value for name, value in vars(self).items() if name not in ("workers", "shelf", "halted")}

    def run(self, jobs: Iterable[Callable[["Graph"], R]]) -> list[R]:
        """The results of some jobs on this graph: from the workers if it has any, or else from threads."""
        if len(jobs := list(jobs)) > 1 and self.workers and self.is_portable:
            view = self.alone()
            return list(self.workers.results(partial(job, view) for job in jobs))
        return in_parallel(lambda job: job(self), jobs)

    @cached_property
    def has_named_graphs(self) -> bool:
        return True

    @cached_property
    def row_cap(self) -> int | None:
        """The most rows in an answer, if a server allows only few."""
        return None

    @cached_property
    def has_triple_terms(self) -> bool:
        return True

    @cached_property
    def rewrites_literals(self) -> bool:
        """Whether the graph forgets how a value was written, as in `"01"^^xsd:int` or `9.90`."""
        return True

    @cached_property
    def takes_illegal_iris(self) -> bool:
        """Whether a query may name an IRI such as `<urn:a[1]>`."""
        return False

    def as_written(self, triples: pl.DataFrame) -> pl.DataFrame:
        """Triples from an answer, with their literals as the user's graph spells them."""
        return triples

    def obstacles(self, terms: pl.Series) -> dict[str, str]:
        """The terms that the graph cannot hold, or cannot give up again, each with the reason."""
        return {}

    def can_name(self, iri: str) -> bool:
        return (self.takes_illegal_iris and "\\" not in iri) or legal_iri(iri) == iri

    def answer(
        self, query: str, values: pl.DataFrame | None = None, options: Collection[str] = (), within: str | None = None
    ) -> pl.DataFrame:
        """The answer to one query, or to another `within` which it runs, in one request; or TooLarge."""
        text = self.render(query, values, options)
        return typed(self.rows(nested(within, text) if within else text))

    def render(self, query: str, values: pl.DataFrame | None, options: Collection[str]) -> str:
        if self.halted and self.halted.is_set():
            raise StoreError(f"{self.name}: the query is no longer wanted")
        if values is not None:
            values = pl.DataFrame([self._nameable(column) for column in values.get_columns()])
        # Only a query about the user's facts needs the scope, which is itself found by a query.
        graphs = [None] if query == "named_graphs" else self.scope
        repeats = ["overlapping"] if len(graphs) > 1 else ["no_repeats"] * (not self.is_remote)
        return render(query, values, graphs, (*self.dialect, *options, *repeats))

    def _nameable(self, column: pl.Series) -> pl.Series:
        odd = those_matching(column, ILLEGAL_IRI) if column.dtype == pl.String else ()
        return replaced(column, {iri: legal_iri(iri) for iri in odd if not self.can_name(iri)})

    def select(self, query: str, values: pl.DataFrame | None = None, options: Collection[str] = ()) -> pl.DataFrame:
        """The complete answer to a query, in as many requests as that takes.

        Each row of `values` must contribute its own rows to the answer. It gets its position as `?key`
        unless it has a key already.
        """
        if values is None:
            return self._complete(query, None, options)
        if values.is_empty():
            names = projection(query, options)
            return pl.DataFrame(schema={name: pl.Int64 if name in NUMBERS else pl.String for name in names})
        if "key" not in values.columns:
            values = values.with_row_index("key")
        if len(values) <= self.values_batch:
            return self._complete(query, values, options)
        size = _VALUES_IN_A_JOB if self.workers and len(values) > _VALUES_IN_A_JOB else self.values_batch
        jobs = (partial(Graph.select, query=query, values=some, options=options) for some in values.iter_slices(size))
        return pl.concat(self.run(jobs))

    def match(self, given: dict[str, str]) -> pl.DataFrame:
        """The triples that have the given `subject`, `predicate` or `object`."""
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
                return typed(
                    self.pages(self.render(query, values, options), error.rows.columns, max(len(error.rows) - 1, 1))
                )
            raise StoreError(f"{error}; the query {query}.rq cannot be split any further") from None

    def pages(self, query: str, columns: list[str], size: int) -> pl.DataFrame:
        pages = list[pl.DataFrame]()
        while not pages or len(pages[-1]) == size:
            pages.append(self.page(query, columns, size * len(pages), size))
        rows = pl.concat(pages)
        if rows.n_unique() != self.count(query):
            raise StoreError(f"{self.name} caps its answers, and its pages do not add up to the whole answer")
        return rows

    def page(self, query: str, columns: list[str], start: int, size: int) -> pl.DataFrame:
        """Some rows of an answer, in order. Virtuoso takes a large offset only outside the subquery that orders."""
        prologue, _, body = query.partition("SELECT")
        variables = " ".join(f"?{name}" for name in columns)
        ordered = f"SELECT {variables} WHERE {{ {{ SELECT{body} }} }} ORDER BY {variables}"
        return self.rows(f"{prologue}SELECT {variables} WHERE {{ {{ {ordered} }} }} LIMIT {size} OFFSET {start}")

    def count(self, query: str, what: str = "*") -> int:
        prologue, _, body = query.partition("SELECT")
        return int(typed(self.rows(f"{prologue}SELECT (COUNT({what}) AS ?n) WHERE {{ {{ SELECT{body} }} }}")).item())


def typed(rows: pl.DataFrame) -> pl.DataFrame:
    """An answer with its numbers as numbers, and its terms in N-Triples spelling."""

    def converted(column: pl.Series) -> pl.Series:
        if column.name in NUMBERS:
            return whole_numbers(column)
        return column if column.name == "roles" else respell(column)

    return pl.DataFrame([converted(column) for column in rows.get_columns()])
