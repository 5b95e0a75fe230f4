"""What `judge` and `populate` return."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from kgpop.candidates.resolver import FAILURES
from kgpop.confidence.model import ConfidenceModel
from kgpop.decisions.outcome import Outcome
from kgpop.decisions.review import Review
from kgpop.decisions.sampling import questions
from kgpop.decisions.table import DecisionTable, short
from kgpop.errors import InputError
from kgpop.files import FilePath, write_file
from kgpop.loaders.decisions import format_decisions
from kgpop.review.details import Details
from kgpop.settings import QUESTIONS
from kgpop.shapes.arrays import Floats, Ints
from kgpop.shapes.terms import TRIPLE, document
from kgpop.sparql.lookups import labels_of
from kgpop.sparql.runs.plan import Change, Plan

STEPS = ("read", "mine", "score", "solve", "write")


@dataclass(frozen=True)
class Population(Outcome):
    decided: DecisionTable = field(repr=False)
    objective: float
    bound: float
    """No consistent set has a greater objective."""
    seconds: dict[str, float]
    unused_labels: list[str]
    """Each verdict that was about no candidate, with its place and the cause."""
    unmatched_relations: list[dict[str, Any]]
    """The commonest relation names that match nothing: each `name`, its `statements`, and the `nearest` relations."""
    model: ConfidenceModel | None = field(repr=False)
    """With what this batch and its verdicts have taught it."""
    review: Review = field(repr=False)
    effects: Callable[[Ints], dict[str, Floats]] | None = field(repr=False)
    inputs: list[str]
    change: Change = field(repr=False)
    is_dry_run: bool = True
    run: str | None = None
    """The run that was recorded, for `undo`, or None if the graph is unchanged."""
    written: int = 0
    restated: int = 0
    """Triples of earlier runs that this one stands behind too, so that they outlast an undo of those."""

    @property
    def table(self) -> pl.DataFrame:
        return self.decided.whole

    def parts(self) -> Iterator[pl.DataFrame]:
        return self.decided.parts()

    @property
    def accepted(self) -> list[tuple[str, str, str]]:
        """The accepted triples, in N-Triples spelling."""
        return self.decided.judgement.batch.terms(self.decided.judgement.accepted.nonzero()[0]).rows()

    @property
    def summary(self) -> dict[str, object]:
        unusable = self.decided.unusable
        failed = Counter(() if unusable is None else unusable["failure"])
        return {
            "run": self.run,
            **self.decided.counts,
            "failed": {kind: failed.get(kind, 0) for kind in FAILURES},
            "min_confidence": self.min_confidence,
            **self.review.summary,
            "written": self.written,
            "restated": self.restated,
            "objective": round(self.objective, 6),
            "bound": round(self.bound, 6),
            "seconds": {step: round(self.seconds.get(step, 0), 3) for step in STEPS},
            "unmatched_relations": self.unmatched_relations,
            "unused_labels": self.unused_labels,
            "notes": self.notes,
        }

    def questions(self, count: int = QUESTIONS, *, seed: int = 0) -> pl.DataFrame:
        """The candidates most worth a verdict, as a labels table whose `verdict` is empty."""
        asked = self._asked(count, seed)
        with closing(self.connection.open()) as graph:
            labels = labels_of(graph, pl.concat(asked.select(TRIPLE)).unique())
        words = [
            " · ".join(labels.get(term) or short(term) for term in triple) for triple in asked.select(TRIPLE).rows()
        ]
        return asked.select(
            *TRIPLE,
            verdict=pl.lit(None, pl.String),
            statement=pl.Series(words, dtype=pl.String),
            text="text",
            sources=pl.col("sources").list.head(3).list.join(" "),
            sampling="sampling",
        )

    def save_questions(self, path: FilePath, count: int = QUESTIONS) -> None:
        """As .jsonl, .tsv or .csv."""
        self.check_names(decisions=path)
        write_file(path, format_decisions([self.questions(count)], Path(path)))

    def _asked(self, count: int, seed: int = 0) -> pl.DataFrame:
        return questions(self.table, self.min_confidence, count, [seed, self.table["verdict"].count()])

    def page_details(self, count: int) -> Details:
        return Details(self.inputs, "dry run" if self.is_dry_run else "written", self._asked(count), self.effects)

    def save_accepted(self, path: FilePath) -> None:
        """As triples (.ttl or .nt), or as the SPARQL update that writes and records them (.ru)."""
        self.check_names(accepted=path)
        if Path(path).suffix.lower() != ".ru":
            write_file(path, document(self.change.new))
            return
        with closing(self.connection.open()) as graph:
            plan = Plan.of(graph, self.change)
        write_file(path, plan.as_update() if plan else "")

    def save_model(self, path: FilePath) -> None:
        if not self.model:
            raise InputError("--save-model goes with the default preset")
        self.model.save(path)
