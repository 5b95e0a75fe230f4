"""Which candidates to ask a curator about."""

import numpy as np
import polars as pl
from scipy.special import logit

from kgpop.shapes.arrays import Floats, Mask

# The model learns most just below the threshold, where it is unsure and decisions can still turn.
_TEACHING_ODDS, _TEACHING_WIDTH = -0.7, 0.8
_RANDOM_SHARE = 0.6


def questions(table: pl.DataFrame, threshold: float, count: int, seed: list[int]) -> pl.DataFrame:
    """Rows of the decisions, with their `sampling`: the chance of being drawn at random, or 0 for one that teaches."""
    pool, random = table.filter("is_askable"), np.random.default_rng(seed)
    odds = logit(pool["confidence"].to_numpy().clip(1e-6, 1 - 1e-6)) - logit(np.clip(threshold, 0.05, 0.95))
    # All that is accepted has the same chance, and so has some of what a corrected model may accept.
    chance = _chances(np.exp(1.5 * np.minimum(odds, 0)), round(_RANDOM_SHARE * count))
    drawn = _drawn(chance, random)
    near = np.exp(-np.minimum(((odds - _TEACHING_ODDS) / _TEACHING_WIDTH) ** 2 / 2, 50)) * ~drawn
    taught = _drawn(_chances(near, count - int(drawn.sum())), random)
    asked = pool.with_columns(sampling=np.where(drawn, np.maximum(chance.round(6), 1e-6), 0)).filter(drawn | taught)
    return asked[random.permutation(len(asked))]


def _chances(weights: Floats, count: int) -> Floats:
    """In proportion to the weights, at most 1, and adding up to the count."""
    chance = np.zeros(len(weights))
    while (rest := weights * (chance < 1)).any() and (left := count - (chance == 1).sum()) > 0:
        chance = np.where(chance == 1, 1, np.minimum(left * rest / rest.sum(), 1))
        if left == count - (chance == 1).sum():
            break
    return chance


def _drawn(chance: Floats, random: np.random.Generator) -> Mask:
    """Every so-manyth along the rows, which spreads a sample more evenly than one draw for each."""
    return np.asarray(np.diff(np.floor(np.append(0, chance.cumsum()) + random.random())) > 0)
