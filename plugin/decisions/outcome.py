"""Decisions on some triples, and the files that show them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from kgpop.connection import Connection
from kgpop.decisions.table import COLUMNS
from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.loaders.decisions import format_decisions
from kgpop.notebook import table_html
from kgpop.review.details import Details
from kgpop.settings import QUESTIONS
from kgpop.shapes.report import RESULT, report_document
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import labels_of


@dataclass(frozen=True, kw_only=True)
class Outcome(ABC):
    min_confidence: float
    notes: list[str]
    connection: Connection = field(repr=False)

    @property
    @abstractmethod
    def summary(self) -> dict[str, object]: ...

    @property
    @abstractmethod
    def table(self) -> pl.DataFrame:
        """The decisions, with their sources and SHACL results."""

    def parts(self) -> Iterator[pl.DataFrame]:
        """The same rows, some at a time."""
        yield self.table

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """One row for each distinct candidate: the columns of a decisions file."""
        return self.table.select(COLUMNS)

    @staticmethod
    def check_names(*, decisions: FilePath | None = None, accepted: FilePath | None = None) -> None:
        """Refuse file names that the `save_` methods would, so that a run need not be made first."""
        if decisions and Path(decisions).suffix.lower() not in (".jsonl", ".tsv", ".csv"):
            raise InputError(f"{decisions}: a decisions file must end in .jsonl, .tsv or .csv")
        if accepted and Path(accepted).suffix.lower() not in (".ttl", ".nt", ".ru", ""):
            raise InputError(f"{accepted}: accepted triples go to a .ttl or .nt file, or as an update to .ru")

    def save_decisions(self, path: FilePath) -> None:
        """As .jsonl, .tsv or .csv."""
        self.check_names(decisions=path)
        write_file(path, format_decisions((part.select(COLUMNS) for part in self.parts()), Path(path)))

    def save_report(self, path: FilePath) -> None:
        """The rejected triples as a SHACL validation report, in Turtle."""
        message = pl.concat_str("reason", pl.format("(lost to {})", "lost_to"), separator=" ", ignore_nulls=True)
        write_file(
            path, report_document(self.table.filter(decision="rejected").with_columns(message=message).select(RESULT))
        )

    @abstractmethod
    def page_details(self, count: int) -> Details:
        """With so many questions."""

    def page(self, graph: Graph, count: int = QUESTIONS, *, live_as: str | None = None) -> str:
        """`live_as` is the name under which a server knows the batch."""
        from kgpop.review.decisions_page import decisions_page

        details, labels = self.page_details(count), partial(labels_of, graph)
        heading = {"graph": graph.name, "threshold": self.min_confidence, "summary": self.summary, "live_as": live_as}
        return decisions_page(self.table, details, heading, labels)

    def save_html(self, path: FilePath, count: int = QUESTIONS) -> None:
        with closing(self.connection.open()) as graph:
            write_file(path, self.page(graph, count))

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.decisions)
