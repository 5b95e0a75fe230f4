"""The LP of a component that is too large for the simplex method, by a first-order method.

Its answer is only close to the optimum, but any prices give a valid bound, and its values show where
CBC has to branch.
"""

import time

import numpy as np

from kgpop.selection.cuts import CliqueCuts
from kgpop.selection.linear import Program, Relaxation
from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats

_STEPS = 150
_MOST_ROUNDS = 20
_SETTLED = 2e-5
_NOISE = 0.02


def relax_roughly(problem: Problem, program: Program, deadline: float) -> tuple[Program, Relaxation]:
    """The program with the cuts that tighten it, and its relaxation."""
    cuts, values, prices = (CliqueCuts(problem), np.zeros(len(program.objective)), np.zeros(len(program.bounds)))
    bound = np.inf
    for round_ in range(_MOST_ROUNDS):
        values, prices = _descend(program, values, prices)
        bound, previous = program.bound(prices), bound
        if abs(previous - bound) < _SETTLED * bound or time.time() > deadline:
            break
        if round_ >= 2:
            program = program.with_rows(cuts.violated(values, _NOISE))
            prices = np.pad(prices, (0, len(program.bounds) - len(prices)))
    return program, Relaxation(np.where(np.abs(values - values.round()) < _NOISE, values.round(), values), prices)


def _descend(program: Program, values: Floats, prices: Floats) -> tuple[Floats, Floats]:
    """Primal-dual hybrid gradient steps, reflected and anchored at their start (Halpern iteration)."""
    matrix = program.matrix.astype(np.float32)
    transposed = matrix.T.tocsr()
    objective, bounds, x0, y0 = (
        part.astype(np.float32) for part in (program.objective, program.bounds, values, prices)
    )
    balance = objective[objective > 0].mean() / 2
    primal_step, dual_step = 1 / np.maximum(abs(transposed).sum(1), 1) / balance, balance / abs(matrix).sum(1)
    x, y = x0, y0
    for step in range(1, _STEPS + 1):
        values = np.clip(x + primal_step * (objective - transposed @ y), 0, 1)
        reflected = 2 * values - x
        prices = np.maximum(y + dual_step * (matrix @ reflected - bounds), 0)
        share = step / (step + 1)
        x, y = share * reflected + (1 - share) * x0, share * (2 * prices - y) + (1 - share) * y0
    return values.astype(float), prices.astype(float)
