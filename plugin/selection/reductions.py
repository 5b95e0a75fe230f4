"""Exact reductions: they settle most variables by comparing weights, and keep the optimum."""

from dataclasses import dataclass, replace

import numpy as np

from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats, Ints, Mask, greatest, greatest_other, marked, numbered, total

_MARGIN = 1e-9


@dataclass(frozen=True)
class Kernel:
    """The part of a problem that reductions leave open."""

    problem: Problem
    variables: Ints
    settled: Mask
    """The original variables that are on."""
    leader: Ints
    """For each original variable, the variable whose value it takes, or itself."""

    def expand(self, chosen: Mask) -> Mask:
        whole = self.settled.copy()
        whole[self.variables[chosen]] = True
        return whole[self.leader]


def reduce(problem: Problem) -> Kernel:
    """Apply the reductions until they stall."""
    variables, leader = np.arange(len(problem)), np.arange(len(problem))
    settled = np.zeros(len(problem), dtype=bool)
    on, off = settled.copy(), worth(problem) <= 0
    sizes = [np.inf, np.inf]
    while True:
        problem, left, on = problem.fixed(on, off)
        settled[variables[on]] = True
        variables = variables[left]
        for merge in (_fold_items, _fold_flags):
            problem, follower, followed = merge(problem)
            leader[variables[follower]] = variables[followed]
            left = np.flatnonzero(~marked(follower, len(problem)))
            problem, variables = problem.among(left), variables[left]
        sizes.append(len(problem))
        if not len(problem) or sizes[-1] > 0.99 * sizes[-3]:
            break
        on, off = _dominance(problem)
    while (leader != leader[leader]).any():
        leader = leader[leader]
    return Kernel(problem, variables, settled, leader)


def _fold_items(problem: Problem) -> tuple[Problem, Ints, Ints]:
    """An item whose only constraint is one flag is chosen with it, so its weight can move there."""
    item, flag = problem.implications[:, _constraints(problem)[problem.implications[0]] == 1]
    return (replace(problem, weights=problem.weights + total(flag, problem.weights[item], len(problem))), item, flag)


def _fold_flags(problem: Problem) -> tuple[Problem, Ints, Ints]:
    """A weightless flag that one item needs is that item. Its exclusions then form larger cliques."""
    flags = problem.implications[1]
    item, flag = problem.implications[:, (np.bincount(flags)[flags] == 1) & (problem.weights[flags] == 0)]
    stands_for = np.arange(len(problem))
    stands_for[flag] = item
    ends = stands_for[problem.exclusions]
    exclusions = np.stack([np.minimum(*ends), np.maximum(*ends)])
    return replace(problem, exclusions=exclusions[:, numbered(*exclusions)[1]]), flag, item


def _constraints(problem: Problem) -> Ints:
    """How many constraints can keep each variable from being chosen."""
    ends = problem.implications[0], problem.exclusions.ravel(), problem.members[1], problem.penalised.ravel()
    return np.bincount(np.concatenate(ends), minlength=len(problem))


def worth(problem: Problem) -> Floats:
    """The most that is lost when a variable is switched off: its weight, and that of what needs it."""
    (item, flag), weights = problem.implications, problem.weights
    bundle, first = numbered(flag, _single_choice(problem)[item])
    return weights + total(flag[first], greatest(bundle, weights[item]), len(problem))


def _single_choice(problem: Problem) -> Ints:
    """For each item, the smallest of its groups that allow one member, or a group of its own."""
    group, member = problem.members[:, problem.limits[problem.members[0]] == 1]
    order = np.argsort(-np.bincount(group)[group], kind="stable")
    choice = len(problem.limits) + np.arange(len(problem))
    choice[member[order]] = group[order]
    return choice


def _dominance(problem: Problem) -> tuple[Mask, Mask]:
    """Variables that some optimum has on, and off.

    A variable's *threat* bounds what must be given up to make room for it. One that surely gains more
    than that is in every optimum, so all such variables can be fixed at once.
    """
    (item, flag), (group, member) = problem.implications, problem.members
    size, weights, value = len(problem), problem.weights, worth(problem)
    threat = (
        total(problem.exclusions.ravel(), value[problem.exclusions[::-1]].ravel(), size)
        + total(member, greatest_other(group, weights[member]), size)
        + total(problem.penalised.ravel(), np.tile(problem.costs, 2), size)
    )
    surplus = weights - threat - total(item, threat[flag], size)
    # Of two items that exclude each other only one can have a surplus, so a flag gains them all.
    sure = surplus + total(flag, np.maximum(surplus[item] + threat[flag], 0), size)
    on = (sure > _MARGIN) | (_constraints(problem) == 0)
    return on, ~on & ((value <= 0) | _outdone(problem))


def _outdone(problem: Problem) -> Mask:
    """Items of a single-choice group that a heavier member can always replace.

    That member has no constraint but the group and flags which the whole group needs.
    """
    (item, flag), size = problem.implications, len(problem)
    choice = _single_choice(problem)
    members = np.bincount(problem.members[0], minlength=len(problem.limits) + size)
    bundle, _ = numbered(flag, choice[item])
    common = np.bincount(bundle)[bundle] == members[choice[item]]
    free = _constraints(problem) == 1 + total(item, common, size)
    return problem.weights < greatest(choice, problem.weights * free)[choice]
