"""Solve one part of a problem: the LP first, and branch only where it is fractional."""

import time

import numpy as np

from kgpop.arrays import Floats, Ints, Mask
from kgpop.inference.cbc import Relaxation, branch, relax
from kgpop.inference.greedy import greedy
from kgpop.inference.problem import Problem, Solution, batches
from kgpop.inference.rows import Program, linear_program

# Up to this many variables a component is solved exactly. A larger one is split at its hubs.
EXACT_SIZE = 2_500
LARGE_GAP = 5e-4
_BATCH = 40
_QUICK_NODES = 500
_ALL_NODES = 2**30
_HUB_ROWS = 16


def search(problem: Problem, deadline: float) -> Solution:
    program = linear_program(problem)
    relaxation = relax(program, deadline) if len(program.bounds) else None
    if relaxation is None:
        return Solution.of(problem, greedy(problem), problem.weights.sum())
    chosen = relaxation.values > 0.5
    component = program.components()
    fractional = np.isin(component, component[_fractional(relaxation.values)])
    bound = float(program.objective[~fractional] @ chosen[~fractional])
    if fractional.any():
        rounded = greedy(problem, relaxation.values[: len(problem)] + 1e-6 * problem.weights)
        chosen[fractional] = np.concatenate([rounded, rounded[problem.penalised].all(0)])[fractional]
    for columns in batches(component, fractional, _BATCH):
        part, rows = program.on(columns)
        local = Relaxation(relaxation.values[columns], relaxation.prices[rows])
        chosen[columns], part_bound = _improve(part, local, chosen[columns], deadline)
        bound += part_bound
    return Solution.of(problem, chosen[: len(problem)], bound)


def _fractional(values: Floats) -> Mask:
    return np.abs(values - values.round()) > 1e-6


def _improve(program: Program, relaxation: Relaxation, chosen: Mask, deadline: float) -> tuple[Mask, float]:
    """Close the gap between a solution and the LP's bound."""
    bound = float(program.objective @ relaxation.values)
    large = len(chosen) > EXACT_SIZE

    def done() -> bool:
        gap = bound - program.objective @ chosen
        return bool(gap <= (LARGE_GAP if large else 1e-9) * abs(bound) or time.time() > deadline)

    core, hubs = _fractional(relaxation.values), np.diff(program.matrix.tocsc().indptr) > _HUB_ROWS
    for steps in (1, 1, 2) if large else ():
        for _ in range(steps):
            core = core | program.neighbours(core & ~hubs) & ~hubs
        if not done():
            chosen = _resolve(program, chosen, core, deadline)
        if not done():
            bound = min(bound, _priced_bound(program, relaxation.prices, core, deadline))
    for nodes, cuts in ((_QUICK_NODES, False), (_ALL_NODES, True))[large:]:
        if not done():
            found, proven = branch(program, deadline, nodes=nodes, cuts=cuts)
            bound = min(bound, proven)
            if found is not None and program.objective @ found > program.objective @ chosen:
                chosen = found
    return chosen, bound


def _resolve(program: Program, chosen: Mask, core: Mask, deadline: float) -> Mask:
    """The best solution that differs from `chosen` only in the core. Fixed hubs leave small pieces."""
    chosen = chosen.copy()
    rest = Program(program.objective, program.matrix, program.bounds - program.matrix @ (chosen & ~core))
    for columns, piece in _pieces(rest, core):
        found = branch(piece, deadline, nodes=_QUICK_NODES, cuts=False)[0] if time.time() < deadline else None
        if found is not None and piece.objective @ found > piece.objective @ chosen[columns]:
            chosen[columns] = found
    return chosen


def _priced_bound(program: Program, prices: Floats, core: Mask, deadline: float) -> float:
    """A Lagrangian bound: rows that leave the core are priced, and the pieces inside are solved exactly."""
    inside = abs(program.matrix) @ ~core == 0
    objective = program.objective - program.matrix.T @ (prices * ~inside)
    reduced = np.maximum(program.objective - program.matrix.T @ prices, 0)
    bound = prices @ program.bounds + reduced.sum()
    kept = Program(objective, program.matrix[inside], program.bounds[inside])
    core_prices = prices[inside]
    for columns in batches(kept.components(), core, _BATCH):
        piece, rows = kept.on(columns)
        if len(rows) and time.time() < deadline:
            relaxed = core_prices[rows] @ piece.bounds + reduced[columns].sum()
            bound -= max(relaxed - branch(piece, deadline, nodes=_QUICK_NODES, cuts=False)[1], 0)
    return float(bound)


def _pieces(program: Program, core: Mask) -> list[tuple[Ints, Program]]:
    columns = np.flatnonzero(core)
    inner = program.on(columns)[0]
    every = np.ones(len(columns), dtype=bool)
    return [(columns[part], inner.on(part)[0]) for part in batches(inner.components(), every, _BATCH)]
