"""A consistent solution without a solver."""

import numpy as np

from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats, Mask, adjacency


def greedy(problem: Problem, priority: Floats | None = None) -> Mask:
    """Take each variable that still fits and gains something, the heaviest first."""
    size, weights = len(problem), problem.weights.tolist()
    needs = adjacency(problem.implications, size)
    excludes = adjacency(np.hstack([problem.exclusions, problem.exclusions[::-1]]), size)
    groups = adjacency(problem.members[::-1], size)
    charges = adjacency(np.stack([problem.penalised.ravel(), np.arange(problem.penalised.size)]), size)
    partner, cost = problem.penalised[::-1].ravel().tolist(), np.tile(problem.costs, 2).tolist()
    room, chosen, blocked = problem.limits.tolist(), [False] * size, [False] * size
    for variable in np.argsort(-(problem.weights if priority is None else priority), kind="stable").tolist():
        if chosen[variable] or blocked[variable] or any(room[group] <= 0 for group in groups[variable]):
            continue
        if any(blocked[flag] for flag in needs[variable]):
            continue
        if weights[variable] <= sum(cost[n] for n in charges[variable] if chosen[partner[n]]):
            continue
        for taken in (variable, *needs[variable]):
            if not chosen[taken]:
                chosen[taken] = True
                for other in excludes[taken]:
                    blocked[other] = True
        for group in groups[variable]:
            room[group] -= 1
    return np.array(chosen, dtype=bool)
