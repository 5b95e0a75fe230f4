"""The best consistent set among weighted triples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kgpop.errors import SolverError
from kgpop.selection.blame import Losses, defeats, losses_to_facts
from kgpop.selection.conflicts import flag_model
from kgpop.selection.problem import Problem, Solution
from kgpop.shapes.arrays import Floats, Mask, marked
from kgpop.shapes.clues import Clues
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.triples import Triples

Solve = Callable[[Problem], Solution]
NEAR_TIE = 0.125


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
        solution = solve(flag_model(self.clues.rivalry(among, self.facts)[0], self.weights[rows]), among)
        chosen = marked(rows[solution.chosen[: len(rows)]], len(self.triples))
        # This check goes back to the clues, so it does not rest on the model.
        if not self.clues.allow(self.triples[chosen], self.facts):
            raise SolverError("the solution breaks a hard clue, so nothing was written")
        return chosen, solution
