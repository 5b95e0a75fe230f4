"""The soft style of Chen et al. 2018, section 3.4.4."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kgpop.errors import InputError
from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats, Ints, marked, matches, numbered
from kgpop.shapes.triples import Triples

MOST_PENALISED_PAIRS = 20_000_000


def with_soft_clues(problem: Problem, triples: Triples, rivals: Ints, cost: Callable[[Ints, Ints], Floats]) -> Problem:
    """Two chosen triples pay for each pair of rival holdings that they have. The holdings are the first flags.

    A triple that weighs no more than the penalty never gains by paying it, so it simply excludes the
    other role's flag. Only pairs of heavier triples need a penalty of their own.
    """
    held, size = triples.holdings, len(triples)
    costs = cost(*held.role[rivals])
    # A loop holds both roles itself. It is no pair, so it must not exclude its own flag.
    loops = marked(held.holding[triples.subject[held.triple] == triples.object[held.triple]], len(held.role))
    light_pairs, heavy = [], []
    for own, other in (rivals, rivals[::-1]):
        clue, end = matches(own, held.holding)
        triple = held.triple[end]
        light = (problem.weights[triple] <= costs[clue]) & ~(loops[own] & loops[other])[clue]
        light_pairs.append(np.stack([triple, size + other[clue]])[:, light])
        heavy.append((clue[~light], triple[~light]))
    (left_clue, left), (right_clue, right) = heavy
    count = np.bincount(left_clue, minlength=len(costs)) @ np.bincount(right_clue, minlength=len(costs))
    if count > MOST_PENALISED_PAIRS:
        raise InputError(
            f"the soft style would penalise {count:,} pairs, and the limit is {MOST_PENALISED_PAIRS:,};"
            " raise --alpha or use the hard style"
        )
    i, j = matches(left_clue, right_clue)
    distinct = left[i] != right[j]
    exclusions = np.hstack([problem.exclusions, *light_pairs])
    contested = marked(exclusions.ravel(), len(problem))
    return replace(
        problem,
        implications=np.stack([held.triple, size + held.holding])[:, contested[size + held.holding]],
        exclusions=exclusions[:, numbered(*exclusions)[1]],
        penalised=np.stack([left[i], right[j]])[:, distinct],
        costs=costs[left_clue[i]][distinct],
    )
