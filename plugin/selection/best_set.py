"""The best consistent set among weighted triples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kgpop.errors import SolverError
from kgpop.selection.blame import Losses, defeats, losses_to_facts
from kgpop.selection.conflicts import flag_model
from kgpop.selection.problem import Problem, Solution
from kgpop.shapes.arrays import Floats, Mask, marked, ranks
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import Rivalry
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.triples import Triples

Solve = Callable[[Problem], Solution]
NEAR_TIE = 0.125
# Seats that a solution shows to be missing are added so many times. Then their lightest takers are dropped.
_ROUNDS = 20


@dataclass(frozen=True)
class Selection:
    chosen: Mask
    undecided: Mask
    losses: Losses
    objective: float
    bound: float

    def without(self, rows: Mask, weights: Floats) -> "Selection":
        """With these triples undecided."""
        given_up = float(weights[self.chosen & rows].sum())
        objective, bound = self.objective - given_up, self.bound - given_up
        return replace(
            self, chosen=self.chosen & ~rows, undecided=self.undecided | rows, objective=objective, bound=bound
        )


@dataclass(frozen=True)
class Contest:
    """Triples that compete under some clues, beside some facts."""

    triples: Triples
    weights: Floats
    clues: Clues
    facts: Neighbourhood

    def select(
        self, eligible: Mask, solve: Callable[[Problem, Triples], Solution], standing: Floats | None = None
    ) -> Selection:
        """A chosen triple that is all that keeps out one of nearly its `standing`, in log-odds, is undecided."""
        size = len(self.triples)
        to_facts = losses_to_facts(*self.clues.clashes(self.triples, self.facts), size)
        chosen, solution = self._solve(eligible & ~to_facts.any, solve)
        rivalry, kind = self.clues.rivalry(self.triples, self.facts)
        lost = defeats(rivalry, self.weights, chosen)
        is_close = standing is not None and np.abs(standing - standing[lost.winner]) < NEAR_TIE
        tied = np.flatnonzero(lost.is_sole & ~to_facts.any & is_close)
        losses = to_facts.otherwise(lost.with_reversed(tied).as_losses(rivalry, kind))
        selection = Selection(chosen, np.zeros(size, dtype=bool), losses, solution.objective, solution.bound)
        return selection.without(marked(np.append(tied, lost.winner[tied]), size), self.weights)

    def _solve(self, is_open: Mask, solve: Callable[[Problem, Triples], Solution]) -> tuple[Mask, Solution]:
        rows = np.flatnonzero(is_open)
        among = self.triples[rows]
        weights, rivalry = self.weights[rows], self.clues.rivalry(among, self.facts)[0]
        for _ in range(_ROUNDS):
            solution = solve(flag_model(rivalry, weights), among)
            picked = np.flatnonzero(solution.chosen[: len(rows)])
            if (more := self.clues.overlooked(among[picked], self.facts)).is_peaceful:
                break
            rivalry = Rivalry.joined([rivalry, replace(more, triple=picked[more.triple])])
        while not more.is_peaceful:
            dropped = np.unique(more.triple[ranks(more.seat, weights[picked[more.triple]]) >= more.room[more.seat]])
            solution = replace(solution, objective=solution.objective - weights[picked[dropped]].sum())
            picked = np.delete(picked, dropped)
            more = self.clues.overlooked(among[picked], self.facts)
        chosen = marked(rows[picked], len(self.triples))
        # This check goes back to the clues, so it does not rest on the model.
        if not self.clues.allow(self.triples[chosen], self.facts):
            raise SolverError("the solution breaks a hard clue, so nothing was written")
        return chosen, solution
