"""kgpop's own strategy: graded clues, a confidence from all the evidence, and no winner in a near tie."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from kgpop.candidates.batch import Batch, Linking
from kgpop.candidates.verdicts import Verdicts
from kgpop.confidence.estimate import Measurements
from kgpop.confidence.lessons import Lessons
from kgpop.confidence.links import link_posteriors, reading_support
from kgpop.confidence.model import ConfidenceModel, shipped_model
from kgpop.confidence.precision import measured_threshold
from kgpop.confidence.remarks import Remarks, Shift, advice, effects
from kgpop.confidence.verifier import SUREST, Verifier
from kgpop.evidence import Case, evidence_kinds
from kgpop.evidence.soft_clues import soft_breaks
from kgpop.knowledge.context import Context
from kgpop.knowledge.keeper import Knowledge
from kgpop.selection.best_set import Contest, Selection, Solve
from kgpop.selection.joint import Mentions, joint_model
from kgpop.settings import MIN_CONFIDENCE
from kgpop.shapes.arrays import Floats, greatest_other, total
from kgpop.shapes.kinds import ClueKind, clue_kinds
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.survey import Scope
from kgpop.strategy import Assessment, Field, Strategy

_TIED_LINKS = 0.95
_PLAUSIBLE_READING = 0.05


@dataclass(frozen=True)
class Default(Strategy):
    model: ConfidenceModel = field(default_factory=shipped_model, repr=False)
    verifier: Verifier | None = field(default=None, repr=False)
    lessons: Lessons = field(default_factory=Lessons, repr=False)
    min_confidence = MIN_CONFIDENCE

    @property
    def learner(self) -> ConfidenceModel:
        return self.model

    def remembering(self, model: ConfidenceModel | None, lessons: Lessons) -> Strategy:
        return replace(self, model=model or self.model, lessons=lessons)

    def prepare(self, knowledge: Knowledge) -> None:
        if web := knowledge.web():
            web.prepare()
        knowledge.prepare(self.mine)

    def mine(self, scope: Scope) -> Sequence[ClueKind]:
        return [kind.mine(scope) for kind in clue_kinds()]

    def link(self, mentions: Mentions, context: Context, solve: Solve) -> Linking:
        """The most expected right links and readings that agree with the hard clues."""
        if mentions.links.fixed.all():
            return Linking.fixed(mentions)
        links, triples, (statement, subject, value) = mentions.links, mentions.triples, mentions.readings
        held = triples.holdings
        breaks = soft_breaks(held, context.background, context.clues[Exclusions].grades)[0]
        breaks = total(held.triple, breaks[held.holding], len(triples))
        support = reading_support(context.background.holds(triples), context.contradicts_graph(triples), breaks)
        belief = link_posteriors(mentions, support)
        worth = mentions.score[statement] * np.minimum(support, 1) * belief[subject] * belief[value]
        readings = np.flatnonzero(worth >= _PLAUSIBLE_READING)
        solution = solve(
            joint_model(mentions, readings, worth[readings], belief * ~links.fixed, context.clues[Exclusions])
        )
        rival = greatest_other(links.mention, belief)
        is_tied = (rival >= _TIED_LINKS * belief) & (belief >= _TIED_LINKS * rival)
        chosen = links.fixed | solution.chosen[len(solution.chosen) - len(belief) :] & ~is_tied
        return Linking(links[chosen], belief[chosen])

    def assess(self, batch: Batch, context: Context, verdicts: Verdicts, min_confidence: float | None) -> Assessment:
        name, threshold = batch.name, self.min_confidence if min_confidence is None else min_confidence
        case = Case(batch, context, self.model.record, is_replay=name in self.model.batches)
        measured = Measurements.of(case)
        lessons = self.lessons.untaught(measured.lessons(verdicts, self.model))
        model, influence = self.lessons.plus(lessons).applied_to(self.model)
        odds, weights = measured.odds(model), self.model.weights_of(evidence_kinds())
        untaught = odds if model is self.model else measured.odds(self.model)
        by_verdicts = odds - untaught + measured.offsets(self.model)
        shifts = [Shift("verdicts", by_verdicts, "its like were labelled right", "its like were labelled wrong")]
        notes = []
        if self.verifier:
            entailed = self._entailment(self.verifier, case, odds - logit(np.clip(threshold, 0.01, 0.99)))
            shifts.append(
                Shift(
                    "verifier",
                    entailed,
                    "the verifier finds it in its text",
                    "the verifier does not find it in its text",
                )
            )
            odds = odds + entailed
            notes += ["--verify needs texts, and no statement has one"] * (not batch.rows["text"].count())
        sampled = np.flatnonzero(verdicts.sampling > 0)
        odds[sampled] -= [influence.get(triple, 0) for triple in batch.numbering.facts(batch.triples[sampled])]
        own, is_open = expit(odds).round(6), batch.is_asked & ~(verdicts.given | case.known | case.forbidden)
        if min_confidence is None:
            threshold = measured_threshold(own, is_open, verdicts)
            notes += [f"the verdicts bear out a threshold of {threshold:g}"] * (threshold < self.min_confidence)
        confidence = np.where(verdicts.given, verdicts.right, own)
        favoured = confidence >= threshold
        return Assessment(
            confidence=confidence,
            weight=confidence,
            admitted=np.ones(len(batch), dtype=bool),
            remarks=Remarks(case, measured.measures, weights, shifts, favoured),
            notes=notes + advice(case, favoured),
            model=model.with_batch(name, case.record.tallies),
            tallies=case.record.tallies,
            lessons=lessons,
            threshold=threshold if min_confidence is None else None,
            own=own,
            unaided=expit(odds - by_verdicts).round(6),
            effects=partial(effects, measured.measures, weights, shifts),
        )

    def _entailment(self, verifier: Verifier, case: Case, margin: Floats) -> Floats:
        """What the verifier adds to the log-odds of the open candidates nearest the threshold."""
        weight, offset = (self.model.entailment.get(name, 0) for name in ("weight", "offset"))
        within_reach = np.flatnonzero(~case.known & ~case.forbidden & (np.abs(margin + offset) < weight * SUREST))
        checked, odds = verifier.check(case, within_reach[np.argsort(np.abs(margin[within_reach]), kind="stable")])
        return total(checked, weight * odds + offset, len(margin))

    def select(self, field: Field, context: Context, solve: Solve) -> Selection:
        contest = Contest(field.batch.triples, np.maximum(field.assessment.weight, 1e-9), field.clues, field.facts)
        standing = np.where(
            field.is_open & ~field.known, logit(field.assessment.confidence.clip(1e-6, 1 - 1e-6)), np.nan
        )
        return contest.select(field.eligible & ~field.known, lambda problem, _: solve(problem), standing)
