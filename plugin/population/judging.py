"""From distinct candidates to a verdict on each: by kgpop's defaults, or by one of the papers."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit, logit

from kgpop.arrays import Floats, Ints, Mask, greatest, marked, numbered
from kgpop.errors import InputError
from kgpop.inference.blame import losses_to_chosen
from kgpop.population.choice import NEAR_TIE, Choice, choose, choose_as_published
from kgpop.population.constraints import Constraints
from kgpop.population.context import Context
from kgpop.population.linking import Linking
from kgpop.population.wording import evidence_phrases
from kgpop.presets import Paper
from kgpop.scoring.confidence import score
from kgpop.scoring.features import Features
from kgpop.scoring.inputs import Statements
from kgpop.scoring.published import labelled_confidence, paper_weights, sentence_ranks
from kgpop.shapes.clues import UNLIMITED
from kgpop.shapes.report import RESULT
from kgpop.shapes.terms import TRIPLE, frame
from kgpop.shapes.vocabulary import SH
from kgpop.triples import Triples

WARNING_PENALTY = 1.0
"""What breaking a user's other shape of less than sh:Violation takes from the log-odds."""


@dataclass(frozen=True)
class Assessment:
    confidence: Floats
    weight: Floats
    admitted: Mask
    """False where the preset rules a candidate out before any clue does."""
    remark: pl.Series
    """What moved each confidence, in words."""
    notes: list[str]


@dataclass(frozen=True)
class Verdicts:
    triples: Triples
    known: Mask
    right: Mask
    wrong: Mask
    assessment: Assessment
    choice: Choice
    breaches: pl.DataFrame
    """pySHACL's result for each `row` that breaks another shape."""

    @property
    def accepted(self) -> Mask:
        return (self.choice.chosen | self.right) & ~self.known


@dataclass(frozen=True)
class Judge:
    context: Context
    triples: Triples
    statements: Statements
    labelled: Ints
    is_right: Mask
    min_confidence: float
    paper: Paper | None
    linking: Linking | None

    def verdicts(self, constraints: Constraints) -> Verdicts:
        """Choose, and choose again without what pySHACL objects to, so that second choices get their turn."""
        size, facts = len(self.triples), self.context.surroundings.facts
        known = facts.holds(self.triples)
        right, wrong = (marked(self.labelled[self.is_right == verdict], size) for verdict in (True, False))
        assessment = self._assess()
        breaches = frame([], RESULT).select(pl.Series("row", dtype=pl.Int64), pl.all())
        barred, warned = wrong.copy(), np.zeros(size, dtype=bool)
        while True:
            choice = self._choose(assessment, known, right & ~known, barred)
            rows = np.flatnonzero(choice.chosen & ~known)
            new = self.context.encoding.decode(self.triples[rows]).with_columns(
                row=rows, weight=assessment.weight[rows]
            )
            found = constraints.breaches(new, self.context.encoding.decode(self.triples[right & ~known]))
            if found.is_empty():
                return Verdicts(self.triples, known, right, wrong, assessment, choice, breaches)
            breaches = pl.concat([found, breaches])
            barred[found.filter(severity=SH.Violation)["row"]] = True
            lowered = marked(found["row"].to_numpy(), size) & ~barred & ~warned
            warned |= lowered
            confidence = expit(logit(np.minimum(assessment.confidence, 0.99)) - WARNING_PENALTY).round(6)
            confidence = np.where(lowered, confidence, assessment.confidence)
            weight = assessment.weight * np.where(lowered, confidence / np.maximum(assessment.confidence, 1e-9), 1)
            assessment = replace(assessment, confidence=confidence, weight=weight)

    def _assess(self) -> Assessment:
        if self.paper and self.linking:
            return self._assess_readings()
        if self.paper:
            return self._assess_as_published(self.paper)
        context = self.context
        features = Features(
            self.triples,
            self.statements,
            context.surroundings.evidence,
            context.rules.statistics,
            context.clues,
            context.contradicts_graph(self.triples),
        )
        scores = score(features, self.labelled, self.is_right)
        remark = evidence_phrases(context, features, scores, scores.confidence >= self.min_confidence)
        return Assessment(scores.confidence, scores.confidence, np.ones(len(self.triples), bool), remark, scores.notes)

    def _assess_as_published(self, paper: Paper) -> Assessment:
        places = 1 if paper.baseline == "mintz" else paper.top_relations
        kept = (sentence_ranks(self.triples, self.statements) < places) & (self.statements.score >= paper.min_score)
        weight = paper_weights(self.statements, kept)
        cut = f"it is never among a sentence's best {places} with a score of at least {paper.min_score:g}"
        remark = pl.Series([cut, None]).gather((weight > 0).astype(np.int64))
        return Assessment(greatest(self.statements.candidate, self.statements.score), weight, weight > 0, remark, [])

    def _assess_readings(self) -> Assessment:
        """Triples are the union of the chosen readings. Each has the features of its best one."""
        assert self.linking and self.linking.readings is not None
        product = pl.col("relation_score") * pl.col("subject_score") * pl.col("object_score")
        readings = self.linking.readings.with_columns(product=product, sentences=pl.len().over(TRIPLE)).sort(pl.all())
        best = readings.sort("product", descending=True, maintain_order=True).unique(
            TRIPLE, keep="first", maintain_order=True
        )
        table = self.context.encoding.decode(self.triples).join(best, on=TRIPLE, how="left", maintain_order="left")
        picked, confidence = (table["product"].is_not_null().to_numpy(), table["product"].fill_null(0).to_numpy())
        if len(self.labelled):
            trainable = picked[self.labelled]
            if len(set(self.is_right[trainable])) < 2:
                raise InputError("the paper's confidence needs both right and wrong labels on triples that it chose")
            pair = numbered(self.triples.subject, self.triples.object)[0]
            stated = pair[self.statements.candidate]
            sentences = np.bincount(stated[numbered(stated, self.statements.sentence)[1]])
            columns = (
                table.with_columns(pl.col("sentences") / sentences[pair]).drop(*TRIPLE, "product").to_numpy()[picked]
            )
            confidence = np.zeros(len(picked))
            confidence[picked] = labelled_confidence(
                columns, (picked.cumsum() - 1)[self.labelled[trainable]], self.is_right[trainable]
            )
        remark = pl.Series(["another relation, or none, is the better reading of its mentions", None]).gather(
            picked.astype(np.int64)
        )
        return Assessment(confidence.round(6), confidence.round(6), picked, remark, [])

    def _choose(self, assessment: Assessment, known: Mask, forced: Mask, barred: Mask) -> Choice:
        context, triples, paper, weight = self.context, self.triples, self.paper, assessment.weight
        values = context.surroundings.facts.values
        vouched = triples[forced].counts(values.shape)
        open_ = assessment.admitted & ~barred & ~forced
        eligible = open_ & (assessment.confidence >= self.min_confidence)
        if paper is None:
            contenders = open_ & ~known & (assessment.confidence >= self.min_confidence - NEAR_TIE)
            return choose(context, triples, weight, eligible & ~known, contenders, values + vouched)
        if not self.linking and paper.baseline not in ("none", "mintz"):
            return choose_as_published(context, triples, weight, eligible, vouched, paper)
        excluded = context.hard & bool(self.linking and paper.variant.endswith("G") and not paper.baseline)
        losses, _ = losses_to_chosen(
            triples, weight, eligible, excluded, np.full(len(triples.holdings.role), UNLIMITED)
        )
        value = float(weight[eligible].sum())
        objective, bound = (
            (self.linking.solution.objective, self.linking.solution.bound) if self.linking else (value, value)
        )
        return Choice(eligible, np.zeros(len(triples), dtype=bool), losses, objective, bound)
