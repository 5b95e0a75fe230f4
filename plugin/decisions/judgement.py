"""Decide on a batch: select, and select again without what other SHACL objects to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, logit

from kgpop.candidates.batch import Batch
from kgpop.candidates.verdicts import Verdicts
from kgpop.decisions.shacl_check import ShaclCheck
from kgpop.knowledge.context import Context
from kgpop.selection.best_set import Selection, Solve
from kgpop.shapes.arrays import Mask, marked
from kgpop.shapes.spilling import end_step
from kgpop.shapes.terms import digest
from kgpop.shapes.vocabulary import SH
from kgpop.sparql.runs.records import was_left_open
from kgpop.strategy import Assessment, Field, Strategy

WARNING_PENALTY = 1.0
"""What breaking a user's other shape of less than sh:Violation takes from the log-odds."""


@dataclass(frozen=True)
class Judgement:
    strategy: Strategy
    context: Context
    field: Field
    verdicts: Verdicts
    selection: Selection
    breaches: list[pl.DataFrame]
    """pySHACL's results, each with the `row` of the candidate that breaks the shape."""
    described: pl.DataFrame
    """The labels and classes of the new entities among the candidates."""
    retracted: Mask

    @classmethod
    def of(
        cls,
        strategy: Strategy,
        context: Context,
        batch: Batch,
        described: pl.DataFrame,
        verdicts: Verdicts,
        min_confidence: float | None,
        solve: Solve,
        time_limit: float,
        retract: bool,
    ) -> "Judgement":
        retracted = verdicts.wrong & context.facts.holds(batch.triples) & retract
        context = context.without(batch.triples[retracted])
        assessment = strategy.assess(batch, context, verdicts, min_confidence)
        end_step(len(batch))
        if min_confidence is None:
            min_confidence = assessment.threshold or strategy.min_confidence
        known = context.facts.holds(batch.triples)
        vouched = verdicts.right & ~known & batch.is_asked
        facts = strategy.binding(context.facts).plus(batch.triples[vouched])
        is_open = assessment.admitted & ~verdicts.wrong & ~vouched & batch.is_asked
        field = Field(batch, assessment, min_confidence, is_open, known, context.clues, facts)
        check = ShaclCheck(context.graph, context.other_shapes, time_limit) if len(context.other_shapes) else None
        breaches, warned = list[pl.DataFrame](), np.zeros(len(batch), dtype=bool)
        while True:  # so that second choices get their turn
            judgement = cls(
                strategy,
                context,
                field,
                verdicts,
                strategy.select(field, context, solve),
                breaches,
                described,
                retracted,
            )
            if not check or (found := judgement.breaches_under(check)).is_empty():
                return judgement._unless_repeated()
            breaches.insert(0, found)
            barred = marked(found.filter(severity=SH.Violation)["row"].to_numpy(), len(batch))
            lowered = marked(found["row"].to_numpy(), len(batch)) & ~barred & ~warned
            warned |= lowered
            # Once time is up, there are no more second choices.
            is_open = field.is_open & ~barred & (judgement.selected | known if check.is_late else True)
            field = replace(field, is_open=is_open, assessment=_lowered(field.assessment, lowered))

    @property
    def batch(self) -> Batch:
        return self.field.batch

    @cached_property
    def selected(self) -> Mask:
        """The new triples that are accepted without a verdict."""
        return self.selection.chosen & ~self.field.known

    @cached_property
    def vouched(self) -> Mask:
        return self.verdicts.right & ~self.field.known & self.batch.is_asked

    @cached_property
    def accepted(self) -> Mask:
        return self.selected | self.vouched

    @cached_property
    def own(self) -> Mask:
        """The candidates that earlier runs wrote."""
        return self.field.known & ~self.context.background.holds(self.batch.triples)

    @property
    def restated(self) -> Mask:
        return self.own & (self.field.eligible | self.verdicts.right) & self.batch.is_asked

    def breaches_under(self, check: ShaclCheck) -> pl.DataFrame:
        rows = np.flatnonzero(self.selected)
        new = self.batch.terms(rows).with_columns(row=rows, weight=self.field.assessment.weight[rows])
        vouched, retracted = (self.batch.terms(np.flatnonzero(mask)) for mask in (self.vouched, self.retracted))
        return check.breaches(new, pl.concat([vouched, self.described]), retracted)

    @cached_property
    def fingerprint(self) -> str:
        """Of the input, and so the same when it is judged again after its run."""
        return digest(f"{self.field.min_confidence} {self.strategy} {self.batch.name}", 64)

    def remainder(self, *, after_write: bool) -> str | None:
        """A digest of the candidates that are still open, if any, with their confidences and conflicts."""
        field, written = self.field, self.accepted & after_write
        if not len(rows := np.flatnonzero(field.eligible & ~field.known & ~written)):
            return None
        facts = self.context.facts.plus(self.batch.triples[written])
        if not len(rows := np.delete(rows, field.clues.clashes(self.batch.triples[rows], facts)[0].triple)):
            return None
        rivalry, _ = field.clues.rivalry(self.batch.triples[rows], facts)
        state = np.concatenate([rows, field.assessment.confidence[rows], [rivalry.rivals.size, rivalry.room.sum()]])
        return digest(f"{self.fingerprint} {self.context.graph.target} {state.tobytes().hex()}", 32)

    def _unless_repeated(self) -> "Judgement":
        """What a run left open stays open when its input comes again, even if the solver now gets further."""
        if not (self.selected.any() and self.own.any()):
            return self
        remainder = self.remainder(after_write=False)
        if not (remainder and was_left_open(self.context.graph, remainder)):
            return self
        return replace(self, selection=self.selection.without(self.selected, self.field.assessment.weight))


def _lowered(assessment: Assessment, rows: Mask) -> Assessment:
    lower = expit(logit(np.minimum(assessment.confidence, 0.99)) - WARNING_PENALTY).round(6)
    factor = np.where(rows, lower / np.maximum(assessment.confidence, 1e-9), 1)
    return replace(
        assessment, confidence=np.where(rows, lower, assessment.confidence), weight=assessment.weight * factor
    )
