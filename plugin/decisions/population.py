"""What `judge` and `populate` return."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from kgpop.candidates.resolver import FAILURES
from kgpop.confidence.model import ConfidenceModel
from kgpop.connection import Connection
from kgpop.decisions.table import COLUMNS
from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.loaders.decisions import format_decisions
from kgpop.notebook import table_html
from kgpop.shapes.report import RESULT, report_document
from kgpop.shapes.terms import TRIPLE, document
from kgpop.sparql.lookups import labels_of
from kgpop.sparql.runs.plan import Change, Plan

STEPS = ("read", "mine", "score", "solve", "write")


@dataclass(frozen=True)
class Population:
    objective: float
    bound: float
    """No consistent set has a greater objective."""
    min_confidence: float
    seconds: dict[str, float]
    notes: list[str]
    unused_labels: list[str]
    """Each verdict that was about no candidate, with its place and the cause."""
    unmatched_relations: list[dict[str, Any]]
    """The commonest relation names that match nothing: each `name`, its `statements`, and the `nearest` relations."""
    model: ConfidenceModel | None = field(repr=False)
    """With what this batch and its verdicts have taught it."""
    table: pl.DataFrame = field(repr=False)
    """The decisions, with their sources and SHACL results."""
    change: Change = field(repr=False)
    connection: Connection = field(repr=False)
    run: str | None = None
    """The run that was recorded, for `undo`, or None if the graph is unchanged."""
    written: int = 0
    restated: int = 0
    """Triples of earlier runs that this one stands behind too, so that they outlast an undo of those."""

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
        failed = Counter(self.table["failure"].drop_nulls()) if "failure" in self.table.columns else {}
        return {
            "run": self.run,
            "candidates": len(self.table),
            **{name: counts.get(name, 0) for name in ("accepted", "rejected", "known")},
            "undecided": int(self.table["reason"].str.starts_with("undecided").sum()),
            "failed": {kind: failed.get(kind, 0) for kind in FAILURES},
            "written": self.written,
            "restated": self.restated,
            "objective": round(self.objective, 6),
            "bound": round(self.bound, 6),
            "seconds": {step: round(self.seconds.get(step, 0), 3) for step in STEPS},
            "unmatched_relations": self.unmatched_relations,
            "unused_labels": self.unused_labels,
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
            write_file(path, document(self.change.new))
            return
        with closing(self.connection.open()) as graph:
            plan = Plan.of(graph, self.change)
        write_file(path, plan.as_update() if plan else "")

    def save_report(self, path: FilePath) -> None:
        """The rejected candidates as a SHACL validation report, in Turtle."""
        message = pl.concat_str("reason", pl.format("(lost to {})", "lost_to"), separator=" ", ignore_nulls=True)
        write_file(
            path, report_document(self.table.filter(decision="rejected").with_columns(message=message).select(RESULT))
        )

    def save_model(self, path: FilePath) -> None:
        if not self.model:
            raise InputError("--save-model goes with the default preset")
        self.model.save(path)

    def save_html(self, path: FilePath) -> None:
        from kgpop.review.decisions_page import decisions_page

        with closing(self.connection.open()) as graph:
            write_file(path, decisions_page(self.table, self.summary, self.min_confidence, partial(labels_of, graph)))

    def _repr_html_(self) -> str:
        return table_html(self.summary, self.decisions)
