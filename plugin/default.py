"""kgpop's own strategy: graded clues, a confidence from all the evidence, and no winner in a near tie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgpop.candidates.batch import Batch, Linking
from kgpop.candidates.verdicts import Verdicts
from kgpop.confidence.links import link_posteriors, reading_support
from kgpop.confidence.model import score
from kgpop.confidence.remarks import remarks
from kgpop.evidence import Case, evidence_kinds
from kgpop.evidence.soft_clues import soft_breaks
from kgpop.knowledge.context import Context
from kgpop.selection.best_set import Contest, Selection, Solve
from kgpop.selection.joint import Mentions, joint_model
from kgpop.settings import MIN_CONFIDENCE
from kgpop.shapes.arrays import greatest_other, total
from kgpop.shapes.kinds import ClueKind, clue_kinds
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.survey import Scope
from kgpop.strategy import Assessment, Field, Strategy

NEAR_TIE = 0.02
_TIED_LINKS = 0.95
_PLAUSIBLE_READING = 0.05


@dataclass(frozen=True)
class Default(Strategy):
    min_confidence = MIN_CONFIDENCE

    def mine(self, scope: Scope) -> Sequence[ClueKind]:
        return [kind.mine(scope) for kind in clue_kinds()]

    def link(self, mentions: Mentions, context: Context, solve: Solve) -> Linking:
        """The most expected right links and readings that agree with the hard clues."""
        if mentions.links.fixed.all():
            return Linking.fixed(mentions)
        links, triples, (statement, subject, value) = mentions.links, mentions.triples, mentions.readings
        held = triples.holdings
        breaks = total(held.triple, soft_breaks(held, context)[0][held.holding], len(triples))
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

    def assess(self, batch: Batch, context: Context, verdicts: Verdicts, min_confidence: float) -> Assessment:
        case = Case(batch, context)
        evidence = [kind(case) for kind in evidence_kinds()]
        scores = score(case, evidence, verdicts)
        remark = remarks(case, evidence, scores, scores.confidence >= min_confidence)
        return Assessment(scores.confidence, scores.confidence, np.ones(len(batch), dtype=bool), remark, scores.notes)

    def select(self, field: Field, context: Context, solve: Solve) -> Selection:
        contest = Contest(field.batch.triples, np.maximum(field.assessment.weight, 1e-9), field.clues, field.facts)
        may_tie = field.is_open & ~field.known & (field.assessment.confidence >= field.min_confidence - NEAR_TIE)
        return contest.select(field.eligible & ~field.known, lambda problem, _: solve(problem), may_tie, NEAR_TIE)
