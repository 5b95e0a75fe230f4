"""What a gate keeps of its ledger, and what of that bears on a batch."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyoxigraph as ox

from kgpop.candidates.batch import Batch
from kgpop.candidates.proposals import Origin, Proposals
from kgpop.candidates.verdicts import Labels, Said
from kgpop.confidence.lessons import Lesson, Lessons
from kgpop.confidence.model import ConfidenceModel
from kgpop.decisions.table import DecisionTable
from kgpop.errors import InputError
from kgpop.memory.ledger import Entry, Ledger, Verdict
from kgpop.shapes.arrays import parts
from kgpop.shapes.columns import strings, with_columns
from kgpop.shapes.literals import canonical
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE, are_among, frame, spell, written
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held


class Memory:
    """Without a ledger it remembers nothing."""

    def __init__(self, ledger: Ledger | None, runs: Collection[str], model: ConfidenceModel | None) -> None:
        """`runs` is the gate's own set of the graph's runs. Without a model, only verdicts are kept."""
        self.ledger, self._runs, self.model = ledger, runs, model
        self.verdicts: dict[Fact, Verdict] = {}
        self.said: Said = {}
        self.lessons = Lessons()
        self.batches: dict[str, int] = {}
        """The number of each that counts, by its name."""
        self._state: object = None
        self._last = 0

    def catch_up(self) -> None:
        if not self.ledger or (state := self.ledger.state()) == self._state:
            return
        for self._last, name, run, tallies in self.ledger.batches(self._last):  # noqa: B020
            if run is None or run in self._runs:
                self.batches[name] = self._last
                self.model = self.model and self.model.with_batch(
                    name, {tuple(row[:3]): tuple(row[3:]) for row in tallies}
                )
        if (verdicts := self.ledger.verdicts()) != self.verdicts:
            taught = (one for one in verdicts.values() if one.lesson)
            lessons = (Lesson(one.triple, one.is_right, one.sampling is not None, **one.lesson or {}) for one in taught)
            self.verdicts, self.lessons = verdicts, Lessons(lessons)
            self.said = {triple: (one.is_right, one.sampling) for triple, one in verdicts.items()}
        self._state = state

    def completed(self, proposals: Proposals, labels: Labels, graph: Graph, *, retract: bool) -> Proposals:
        """With the earlier statements about its triples and their rivals, and with the other labelled triples."""
        labelled = labels.certain
        if self.ledger and self.model and self.batches:
            others = {number for name, number in self.batches.items() if name != proposals.name}
            earlier = self.ledger.related(pl.concat([proposals.meanings.select(TRIPLE), frame(labelled)]), others)
            is_labelled = are_among(earlier, frame(labelled))
            proposals = proposals.plus(earlier.filter(is_labelled), Origin.LABELLED).plus(
                earlier.filter(~is_labelled), Origin.EARLIER
            )
        is_right = {triple: verdict.is_right for triple, verdict in self.verdicts.items() if retract} | labelled
        if not is_right:
            return proposals
        absent = frame(sorted(is_right)).join(proposals.meanings, on=TRIPLE, how="anti", maintain_order="left")
        in_graph = held(graph, absent)
        is_wrong = pl.Series([not is_right[Fact(*triple)] for triple in absent.rows()], dtype=pl.Boolean)
        # Evidence about a labelled triple compares with that about the candidates only if those are bare too.
        is_bare = self.model is not None and proposals.is_bare
        examples = absent.filter(~in_graph & is_bare).with_columns(confidence=0.5)
        facts = absent.filter(is_wrong & pl.Series(in_graph)).with_columns(confidence=0.0)
        return proposals.plus(examples, Origin.EXAMPLE).plus(facts, Origin.FACT)

    def record(self, decided: DecisionTable, labels: Labels, run: str | None) -> None:
        batch = decided.judgement.batch
        if self.ledger and (len(batch) or labels.said):
            self.ledger.record(self._entry(decided, labels), run, is_known=batch.name in self.batches)

    def _entry(self, decided: DecisionTable, labels: Labels) -> Entry:
        judgement = decided.judgement
        batch, verdicts, assessment = judgement.batch, judgement.verdicts, judgement.field.assessment
        tallies: list[list[Any]] = [[*key, *sums] for key, sums in assessment.tallies.items() if sums[1]]
        said = {triple: Verdict(triple, *verdict) for triple, verdict in (labels.said | verdicts.said).items()}
        for lesson in assessment.lessons:
            seen = {"evidence": lesson.evidence, "extractors": lesson.extractors, "picking": lesson.picking}
            said[lesson.triple] = replace(said.get(lesson.triple) or self.verdicts[lesson.triple], lesson=seen)
        changed = [self._updated(verdict) for verdict in said.values()]
        decisions = (with_columns(rows, object=canonical(rows["object"])) for rows in decided.brief_parts())
        return Entry(batch.name, _new_statements(batch) if self.model else (), decisions, tallies, changed)

    def _updated(self, verdict: Verdict) -> Verdict:
        """A verdict that is given again keeps what else is known of it."""
        if not (old := self.verdicts.get(verdict.triple)):
            return verdict
        sampling = old.sampling if verdict.sampling is None else verdict.sampling
        return replace(
            verdict,
            sampling=sampling,
            lesson=verdict.lesson or old.lesson,
            at=old.at * (old.is_right == verdict.is_right),
        )

    def last_batch(self) -> list[dict[str, object]]:
        if not (self.ledger and self.batches):
            return []
        rows = self.ledger.statements_of(max(self.batches.values()))
        return rows.select(*TRIPLE, "source", "text", "extractor", pl.when("scored").then("confidence")).to_dicts()

    def mark(self, triple: Fact, is_right: bool | None, sampling: float | None) -> None:
        """None withdraws the verdict."""
        assert self.ledger
        if is_right is None:
            self.ledger.set_verdicts([], [triple])
        else:
            self.ledger.set_verdicts([self._updated(Verdict(triple, is_right, sampling))])


def _new_statements(batch: Batch) -> Iterator[pl.DataFrame]:
    for some in parts(len(batch.rows)):
        beliefs, is_named = pl.Series(batch.statements.link_belief[some]), ~pl.col("source").str.starts_with("_:")
        rows = batch.stated(np.arange(some.start, some.stop)).with_columns(
            pl.col("confidence") * beliefs, source=pl.when(is_named).then("source")
        )
        yield rows.filter(origin=Origin.NEW)


def fact_of(triple: Sequence[str]) -> Fact:
    """Checked, as the ledger's terms go into queries."""
    try:
        (quad,) = ox.parse(f"{' '.join(triple)} .", ox.RdfFormat.N_TRIPLES)
    except (SyntaxError, ValueError):
        raise InputError(f"{written(triple)} is not one triple in N-Triples spelling") from None
    return Fact(str(quad.subject), str(quad.predicate), canonical(strings([spell(quad.object)]))[0])
