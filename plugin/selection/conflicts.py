"""The compact model of clues: a flag for each contested seat, in place of a row for each pair of triples."""

import numpy as np

from kgpop.selection.problem import Problem
from kgpop.shapes.arrays import Floats, marked
from kgpop.shapes.kinds import Rivalry


def flag_model(rivalry: Rivalry, weights: Floats) -> Problem:
    """The triples are the first variables, and the seats the rest. No triple of any weight takes two rival seats."""
    size, seats = len(weights), len(rivalry.room)
    crowded = np.bincount(rivalry.seat, minlength=seats) > rivalry.room
    contested = marked(rivalry.rivals.ravel(), seats)
    return Problem(
        np.concatenate([weights, np.zeros(seats)]),
        implications=np.stack([rivalry.triple, size + rivalry.seat])[:, contested[rivalry.seat]],
        exclusions=size + rivalry.rivals,
        members=np.stack([(crowded.cumsum() - 1)[rivalry.seat], rivalry.triple])[:, crowded[rivalry.seat]],
        limits=rivalry.room[crowded],
    )
