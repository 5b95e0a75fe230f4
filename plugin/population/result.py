"""What `populate` returns."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from kgpop.connection import Connection
from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.loaders.decisions import format_decisions
from kgpop.notebook import table_html
from kgpop.population.decisions import COLUMNS
from kgpop.shapes.report import RESULT, report_document
from kgpop.shapes.terms import TRIPLE, document
from kgpop.sparql.lookups import labels_of
from kgpop.sparql.runs import as_update, plan

STEPS = ("read", "mine", "score", "solve", "write")


@dataclass(frozen=True)
class Population:
    run: str | None
    """The run that wrote to the graph, for `undo`, or None if nothing was written."""
    written: int
    objective: float
    bound: float
    """No consistent set has a greater objective."""
    min_confidence: float
    seconds: dict[str, float]
    notes: list[str]
    table: pl.DataFrame = field(repr=False)
    """The decisions, with their sources and SHACL results."""
    facts: pl.DataFrame = field(repr=False)
    """What goes into the graph, with `confidence` and `sources`: accepted triples, and new entities' labels."""
    connection: Connection = field(repr=False)
    fingerprint: str = field(repr=False)
    """Of the input. It names the run."""

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """One row for each distinct candidate: the columns of a decisions file."""
        return self.table.select(COLUMNS)

    @property
    def accepted(self) -> list[tuple[str, str, str]]:
        """The accepted triples, in N-Triples spelling."""
        return self.table.filter(decision="accepted").select(TRIPLE).rows()

    @property
    def summary(self) -> dict[str, object]:
        counts = dict(self.table["decision"].value_counts().rows())
        return {
            "run": self.run,
            "candidates": len(self.table),
            **{name: counts.get(name, 0) for name in ("accepted", "rejected", "known")},
            "undecided": int(self.table["reason"].str.starts_with("undecided").sum()),
            "written": self.written,
            "objective": round(self.objective, 6),
            "bound": round(self.bound, 6),
            "seconds": {step: round(self.seconds.get(step, 0), 3) for step in STEPS},
            "notes": self.notes,
        }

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
        write_file(path, format_decisions(self.decisions, Path(path)))

    def save_accepted(self, path: FilePath) -> None:
        """As triples (.ttl or .nt), or as the SPARQL update that writes and records them (.ru)."""
        self.check_names(accepted=path)
        if Path(path).suffix.lower() != ".ru":
            write_file(path, document(self.facts))
        else:
            run, _ = plan(self.connection.open(), self.fingerprint, len(self.facts))
            write_file(path, as_update(run, self.facts) if len(self.facts) else "")

    def save_report(self, path: FilePath) -> None:
        """The rejected candidates as a SHACL validation report, in Turtle."""
        message = pl.concat_str("reason", pl.format("(lost to {})", "lost_to"), separator=" ", ignore_nulls=True)
        write_file(
            path, report_document(self.table.filter(decision="rejected").with_columns(message=message).select(RESULT))
        )

    def save_html(self, path: FilePath) -> None:
        from kgpop.review.decisions_page import decisions_page

        names = partial(labels_of, self.connection.open())
        write_file(path, decisions_page(self.table, self.summary, self.min_confidence, names))

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.decisions)
