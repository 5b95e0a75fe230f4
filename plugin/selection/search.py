"""Solve one part of a problem: the LP first, and branch only where it is fractional."""

import time

import numpy as np

from kgpop.selection.cbc import branch, relax
from kgpop.selection.first_order import relax_roughly
from kgpop.selection.greedy import greedy
from kgpop.selection.linear import Program, Relaxation, linear_program
from kgpop.selection.problem import Problem, Solution, batches
from kgpop.shapes.arrays import Floats, Ints, Mask

# A component of up to EXACT_SIZE variables is solved exactly. A larger one is split at its hubs, and
# searched until it is proven within LARGE_GAP of its optimum.
EXACT_SIZE = 2_500
LARGE_GAP = 1e-3
SIMPLEX_SIZE = 15_000
_BATCH = 40
_QUICK_NODES = 500
_ALL_NODES = 2**30
_HUB_ROWS = 16


def search(problem: Problem, deadline: float) -> Solution:
    program = linear_program(problem)
    if len(problem) > SIMPLEX_SIZE:
        program, rough = relax_roughly(problem, program, deadline)
        chosen, bound = _improve(program, rough, _rounded(problem, rough), deadline)
        return Solution.of(problem, chosen[: len(problem)], bound)
    relaxation = relax(program, deadline) if len(program.bounds) else None
    if relaxation is None:
        return Solution.of(problem, greedy(problem), problem.weights.sum())
    chosen, component = relaxation.values > 0.5, program.components()
    fractional = np.isin(component, component[_fractional(relaxation.values)])
    bound = float(program.objective[~fractional] @ chosen[~fractional])
    if fractional.any():
        chosen[fractional] = _rounded(problem, relaxation)[fractional]
    for columns in batches(component, fractional, _BATCH):
        part, rows = program.on(columns)
        local = Relaxation(relaxation.values[columns], relaxation.prices[rows])
        chosen[columns], part_bound = _improve(part, local, chosen[columns], deadline)
        bound += part_bound
    return Solution.of(problem, chosen[: len(problem)], bound)


def _fractional(values: Floats) -> Mask:
    return np.abs(values - values.round()) > 1e-6


def _rounded(problem: Problem, relaxation: Relaxation) -> Mask:
    chosen = greedy(problem, relaxation.values[: len(problem)] + 1e-6 * problem.weights)
    return np.concatenate([chosen, chosen[problem.penalised].all(0)])


def _improve(program: Program, relaxation: Relaxation, chosen: Mask, deadline: float) -> tuple[Mask, float]:
    """Close the gap between a solution and the LP's bound."""
    bound, large = program.bound(relaxation.prices), len(chosen) > EXACT_SIZE

    def done() -> bool:
        gap = bound - program.objective @ chosen
        return bool(gap <= (LARGE_GAP if large else 1e-9) * abs(bound) or time.time() > deadline)

    core, hubs = _fractional(relaxation.values), np.diff(program.matrix.tocsc().indptr) > _HUB_ROWS
    # The core grows round by round. Hubs stay as they were rounded at first, as they join its pieces.
    for round_ in range(4 * large):
        core = core | program.neighbours(core & ~hubs) & ~hubs
        free = core if round_ > 1 else core & ~hubs
        if round_ == 0 or not done():
            chosen = _resolve(program, chosen, free, deadline)
        if not done():
            bound = min(bound, _priced_bound(program, relaxation.prices, free, deadline))
    for nodes, cuts in ((_QUICK_NODES, False), (_ALL_NODES, True))[large:]:
        if not done():
            found, proven = branch(program, deadline, nodes=nodes, cuts=cuts)
            bound = min(bound, proven)
            if found is not None and program.objective @ found > program.objective @ chosen:
                chosen = found
    return chosen, bound


def _resolve(program: Program, chosen: Mask, core: Mask, deadline: float) -> Mask:
    """The best solution that differs from `chosen` only in the core."""
    chosen, inside = chosen.copy(), np.flatnonzero(core)
    rest = Program(program.objective, program.matrix, program.bounds - program.matrix @ (chosen & ~core)).on(inside)[0]
    for columns in _pieces(rest, core[inside]):
        piece = rest.on(columns)[0]
        found = branch(piece, deadline, nodes=_QUICK_NODES, cuts=False)[0] if time.time() < deadline else None
        if found is not None and piece.objective @ found > piece.objective @ chosen[inside[columns]]:
            chosen[inside[columns]] = found
    return chosen


def _priced_bound(program: Program, prices: Floats, core: Mask, deadline: float) -> float:
    """A Lagrangian bound: rows that leave the core are priced, and the pieces inside are solved exactly."""
    inside, bound = abs(program.matrix) @ ~core == 0, program.bound(prices)
    objective = program.objective - program.matrix.T @ (prices * ~inside)
    kept, prices = Program(objective, program.matrix[inside], program.bounds[inside]), prices[inside]
    for columns in _pieces(kept, core):
        piece, rows = kept.on(columns)
        if len(rows) and time.time() < deadline:
            bound -= max(piece.bound(prices[rows]) - branch(piece, deadline, nodes=_QUICK_NODES, cuts=False)[1], 0)
    return bound


def _pieces(program: Program, core: Mask) -> list[Ints]:
    """The small ones first, so that a deadline costs the least."""
    return batches(program.components(), core, _BATCH)[::-1]
