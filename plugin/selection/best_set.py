"""The best consistent set among weighted triples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kgpop.errors import SolverError
from kgpop.selection.blame import Losses, defeats, losses_to_facts
from kgpop.selection.conflicts import flag_model
from kgpop.selection.problem import Problem, Solution
from kgpop.shapes.arrays import Floats, Ints, Mask, marked, parts, ranks
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import Rivalry
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.triples import Triples, in_parts
from kgpop.threads import ahead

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
        losses = Losses.joined(in_parts(self._losses_to_facts, self.triples))
        is_free = ~losses.any
        chosen, solution = self._solve(eligible & is_free, solve)
        tied, winners = np.zeros(size, dtype=bool), np.flatnonzero(chosen)
        others = np.flatnonzero(is_free & ~chosen)
        # Only the chosen stand in a triple's way, so each part of the others is set against just those.
        pieces = (np.sort(np.append(winners, others[part])) for part in parts(len(others), least=len(winners)))
        for rows, lost, ties in ahead(partial(self._losses, chosen, standing), pieces):
            losses.take_in(lost, rows)
            tied[rows[ties]] = True
        selection = Selection(chosen, np.zeros(size, dtype=bool), losses, solution.objective, solution.bound)
        return selection.without(tied, self.weights)

    def _losses_to_facts(self, triples: Triples) -> Losses:
        return losses_to_facts(*self.clues.clashes(triples, self.facts), len(triples))

    def _losses(self, chosen: Mask, standing: Floats | None, rows: Ints) -> tuple[Ints, Losses, Ints]:
        """Of some triples to the chosen among them, and those that are in a near tie."""
        rivalry, kind = self.clues.rivalry(self.triples[rows], self.facts)
        lost = defeats(rivalry, self.weights[rows], chosen[rows])
        is_close = standing is not None and np.abs(standing[rows] - standing[rows[lost.winner]]) < NEAR_TIE
        tied = np.flatnonzero(lost.is_sole & is_close)
        return rows, lost.with_reversed(tied).as_losses(rivalry, kind), np.append(tied, lost.winner[tied])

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
