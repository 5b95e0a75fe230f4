"""The compact model of clues: a flag for each contested (entity, role), in place of a row for each pair."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kgpop.arrays import Floats, Ints, Mask, marked, matches, numbered
from kgpop.errors import InputError
from kgpop.inference.problem import Problem
from kgpop.triples import Holdings, Triples

MOST_PENALISED_PAIRS = 20_000_000
Cost = Callable[[Ints, Ints], Floats]


def rival_holdings(held: Holdings, excluded: NDArray[np.bool_]) -> Ints:
    """The pairs of one entity's holdings whose roles exclude each other."""
    a, b = matches(held.entity, held.entity)
    return np.stack([a, b])[:, (a < b) & excluded[held.role[a], held.role[b]]]


def excludes_itself(triples: Triples, excluded: NDArray[np.bool_]) -> Mask:
    """A loop holds both of its roles at one entity, and so can break a clue alone."""
    return np.asarray((triples.subject == triples.object) & excluded[2 * triples.relation, 2 * triples.relation + 1])


def flag_model(triples: Triples, weights: Floats, excluded: NDArray[np.bool_], room: Ints) -> Problem:
    """The triples are the first variables, and their holdings the rest. `room` caps each holding's triples."""
    held, size = triples.holdings, len(triples)
    crowded = np.bincount(held.holding) > room
    rivals = rival_holdings(held, excluded)
    contested = marked(rivals.ravel(), len(held.role))
    return Problem(
        np.concatenate([weights * ~excludes_itself(triples, excluded), np.zeros(len(held.role))]),
        implications=np.stack([held.triple, size + held.holding])[:, contested[held.holding]],
        exclusions=size + rivals,
        members=np.stack([(crowded.cumsum() - 1)[held.holding], held.triple])[:, crowded[held.holding]],
        limits=room[crowded],
    )


def with_soft_clues(problem: Problem, triples: Triples, soft: NDArray[np.bool_], cost: Cost) -> Problem:
    """Chen et al. 2018, section 3.4.4: two chosen triples pay for each soft clue that they break together.

    A triple that weighs no more than the penalty never gains by paying it, so it simply excludes the
    other role's flag. Only pairs of heavier triples need a penalty of their own.
    """
    held, size = triples.holdings, len(triples)
    rivals = rival_holdings(held, soft)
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
