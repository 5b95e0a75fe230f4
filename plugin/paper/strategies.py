"""Chen et al. 2018 for candidates between entities, and Chen et al. 2014 for those between mentions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgpop.candidates.batch import Batch, Linking
from kgpop.candidates.proposals import Proposals
from kgpop.candidates.verdicts import Verdicts
from kgpop.errors import InputError
from kgpop.knowledge.context import Context
from kgpop.paper.clues import only_kinds, overlap_clues, overlap_score, pmi_clues
from kgpop.paper.formulas import paper_weights, sentence_ranks
from kgpop.paper.joint import Readings, link_jointly, reading_confidence
from kgpop.paper.penalties import with_soft_clues
from kgpop.paper.settings import Paper
from kgpop.selection.best_set import Contest, Selection, Solve
from kgpop.selection.blame import Losses, defeats
from kgpop.selection.greedy import greedy
from kgpop.selection.joint import Mentions
from kgpop.selection.problem import Problem, Solution
from kgpop.shapes.arrays import Floats, Ints, Mask, greatest
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import ClueKind, Grade
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.statistics import tally
from kgpop.shapes.survey import Scope
from kgpop.shapes.triples import Triples
from kgpop.strategy import Assessment, Field, Strategy


@dataclass(frozen=True)
class _Published(Strategy):
    paper: Paper

    min_confidence = 0.0
    only_shapes = True
    caution = "the paper's settings accept much that is wrong, so they write only with --write"

    @property
    def optimises(self) -> bool:  # type: ignore[override]
        return self.paper.baseline is None

    def enforced(self, clues: Clues) -> Clues:
        is_free = self.paper.style == "soft" and self.paper.alpha == 0  # then no type clue costs anything
        return only_kinds(clues, [kind for kind in self.paper.clues if kind.startswith("unique") or not is_free])

    def binding(self, facts: Neighbourhood) -> Neighbourhood:
        """The graph's facts play no part, though its classes do for shapes that name them."""
        return replace(facts, values=tally([], [], 0, facts.values.shape))


class RelationRequirements(_Published):
    surveys_whole_graph = False

    def for_batch(self, proposals: Proposals) -> Strategy:
        if proposals.links.is_empty() and self.paper.baseline != "pipeline":
            return self
        if self.paper.baseline not in (None, "pipeline"):
            raise InputError(
                f"the baseline {self.paper.baseline} needs linked candidates; for mentions there is pipeline"
            )
        return JointInference(self.paper)

    def mine(self, scope: Scope) -> Sequence[ClueKind]:
        paper = self.paper
        return overlap_clues(scope, paper.conflict_threshold, paper.unique_threshold, soft=paper.style == "soft")

    def assess(self, batch: Batch, context: Context, verdicts: Verdicts, min_confidence: float | None) -> Assessment:
        paper, said = self.paper, batch.statements
        places = 1 if paper.baseline == "mintz" else paper.top_relations
        weight = paper_weights(said, (sentence_ranks(batch.triples, said) < places) & (said.score >= paper.min_score))
        cut = f"it is never among a sentence's best {places} with a score of at least {paper.min_score:g}"
        return Assessment(greatest(said.candidate, said.score), weight, weight > 0, _unless(weight > 0, cut))

    def select(self, field: Field, context: Context, solve: Solve) -> Selection:
        """Section 3.4, or a baseline."""
        paper, exclusions, triples, weights = (
            self.paper,
            field.clues[Exclusions],
            field.batch.triples,
            field.assessment.weight,
        )
        if paper.baseline in ("none", "mintz"):
            return _all_eligible(field, None)
        has_soft_clues = (exclusions.grades == Grade.SOFT).any()

        def cost(a: Ints, b: Ints) -> Floats:
            # A soft clue written by hand may have no K below the threshold, or no finite one.
            score = np.nan_to_num(overlap_score(context.scope.statistics, a, b), neginf=paper.conflict_threshold)
            return np.asarray(-paper.alpha * np.minimum(score, paper.conflict_threshold))

        def solve_model(problem: Problem, among: Triples) -> Solution:
            if has_soft_clues:
                problem = with_soft_clues(problem, among, exclusions.between(among, Grade.SOFT).rivals, cost)
            if paper.baseline == "greedy":
                return Solution.of(problem, greedy(problem), problem.weights.sum())
            return solve(problem)

        selection = Contest(triples, weights, field.clues, field.facts).select(field.eligible, solve_model)
        if not has_soft_clues:
            return selection
        return replace(selection, losses=selection.losses.otherwise(_losses(field, selection.chosen, Grade.SOFT)))


class JointInference(_Published):
    numbers_all_relations = True

    @property
    def _has_clues(self) -> bool:
        return self.paper.variant.endswith("G") and not self.paper.baseline

    def mine(self, scope: Scope) -> Sequence[ClueKind]:
        return pmi_clues(scope, self.paper.conflict_threshold)

    def link(self, mentions: Mentions, context: Context, solve: Solve) -> Linking:
        exclusions = context.clues[Exclusions]
        return link_jointly(
            mentions, context, self.paper, replace(exclusions, grades=exclusions.grades * self._has_clues), solve
        )

    def assess(self, batch: Batch, context: Context, verdicts: Verdicts, min_confidence: float | None) -> Assessment:
        confidence, picked = reading_confidence(batch, verdicts)
        remark = _unless(picked, "another relation, or none, is the better reading of its mentions")
        return Assessment(confidence, confidence, picked, remark)

    def select(self, field: Field, context: Context, solve: Solve) -> Selection:
        """Linking has settled the relations too."""
        readings = field.batch.linking
        assert isinstance(readings, Readings)
        selection = _all_eligible(field, Grade.HARD if self._has_clues else None)
        return replace(selection, objective=readings.objective, bound=readings.bound)


def _unless(mask: Mask, text: str) -> Callable[[Ints], tuple[pl.Series, Ints]]:
    return lambda rows: (pl.Series([text, None]).gather(mask[rows].astype(np.int64)), np.full(len(rows), -1))


def _all_eligible(field: Field, blamed: Grade | None) -> Selection:
    value, size = float(field.assessment.weight[field.eligible].sum()), len(field.batch)
    losses = _losses(field, field.eligible, blamed) if blamed else Losses(*np.full((4, size), -1))
    return Selection(field.eligible, np.zeros(size, dtype=bool), losses, value, value)


def _losses(field: Field, chosen: Mask, grade: Grade) -> Losses:
    """To the chosen triples, by the exclusions of one grade. Those are the first kind of clue."""
    rivalry = field.clues[Exclusions].between(field.batch.triples, grade)
    return defeats(rivalry, field.assessment.weight, chosen).as_losses(rivalry, np.zeros_like(rivalry.role))
