"""Pick the best consistent set among weighted candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from kgpop.arrays import Floats, Ints, Mask, marked
from kgpop.errors import SolverError
from kgpop.inference.blame import Losses, is_consistent, losses_to_chosen, losses_to_facts, room_left
from kgpop.inference.conflicts import flag_model, with_soft_clues
from kgpop.inference.greedy import greedy
from kgpop.inference.problem import Problem, Solution
from kgpop.population.context import Context
from kgpop.presets import Paper
from kgpop.shapes.clues import Grade
from kgpop.shapes.grading import overlap_score
from kgpop.triples import Triples

NEAR_TIE = 0.02


@dataclass(frozen=True)
class Choice:
    chosen: Mask
    undecided: Mask
    losses: Losses
    objective: float
    bound: float


def choose(
    context: Context, triples: Triples, weights: Floats, eligible: Mask, contenders: Mask, facts: csr_array
) -> Choice:
    """The default: hard clues hold among the chosen and with the facts, and a near tie has no winner.

    `contenders` are those that can tie with an eligible candidate.
    """
    limits = context.clues.limits[Grade.HARD]
    to_facts = losses_to_facts(triples, facts, context.hard, limits)
    free = to_facts.role < 0
    chosen, solution = _solve(context, triples, np.maximum(weights, 1e-9), eligible & free, facts, context.solver.solve)
    losses, only_rival = losses_to_chosen(triples, weights, chosen, context.hard, room_left(triples, facts, limits))
    tied = np.flatnonzero(only_rival & contenders & free & (np.abs(weights - weights[losses.winner]) < NEAR_TIE))
    withdrawn = losses.winner[tied]
    losses.role[withdrawn], losses.rival_role[withdrawn] = losses.rival_role[tied], losses.role[tied]
    losses.winner[withdrawn] = tied
    undecided = marked(np.append(tied, withdrawn), len(triples))
    given_up = float(weights[chosen & undecided].sum())
    return Choice(
        chosen & ~undecided,
        undecided,
        to_facts.otherwise(losses),
        solution.objective - given_up,
        solution.bound - given_up,
    )


def choose_as_published(
    context: Context, triples: Triples, weights: Floats, eligible: Mask, facts: csr_array, paper: Paper
) -> Choice:
    """Chen et al. 2018, section 3.4, or its greedy baseline."""
    soft = context.clues.exclusions == Grade.SOFT

    def cost(a: Ints, b: Ints) -> Floats:
        # A soft clue written by hand may have no K below the threshold, or no finite one.
        score = np.nan_to_num(overlap_score(context.rules.statistics, a, b), neginf=paper.conflict_threshold)
        return np.asarray(-paper.alpha * np.minimum(score, paper.conflict_threshold))

    def solve(problem: Problem) -> Solution:
        if soft.any():
            problem = with_soft_clues(problem, triples[eligible & free], soft, cost)
        if paper.baseline == "greedy":
            return Solution.of(problem, greedy(problem), problem.weights.sum())
        return context.solver.solve(problem)

    limits = context.clues.limits[Grade.HARD]
    to_facts = losses_to_facts(triples, facts, context.hard, limits)
    free = to_facts.role < 0
    chosen, solution = _solve(context, triples, weights, eligible & free, facts, solve)
    room = room_left(triples, facts, limits)
    losses = to_facts.otherwise(losses_to_chosen(triples, weights, chosen, context.hard, room)[0])
    if soft.any():
        losses = losses.otherwise(losses_to_chosen(triples, weights, chosen, soft, room)[0])
    return Choice(chosen, np.zeros(len(triples), dtype=bool), losses, solution.objective, solution.bound)


def _solve(
    context: Context,
    triples: Triples,
    weights: Floats,
    open_: Mask,
    facts: csr_array,
    solve: Callable[[Problem], Solution],
) -> tuple[Mask, Solution]:
    limits, rows = context.clues.limits[Grade.HARD], np.flatnonzero(open_)
    with context.timed("solve"):
        among = triples[rows]
        solution = solve(flag_model(among, weights[rows], context.hard, room_left(among, facts, limits)))
        chosen = marked(rows[solution.chosen[: len(rows)]], len(triples))
        if not is_consistent(triples[chosen], facts, context.hard, limits):
            raise SolverError("the solution breaks a hard clue, so nothing was written")
    return chosen, solution
