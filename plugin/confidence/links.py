"""How likely each link is, once the relations around its mention have had their say."""

import numpy as np

from kgpop.selection.joint import Mentions
from kgpop.shapes.arrays import Floats, Mask, numbered, total

_ROUNDS = 2
_LEAST_NO_RELATION = 0.05


def reading_support(known: Mask, forbidden: Mask, soft_breaks: Floats) -> Floats:
    """The factor by which the graph makes each reading likelier than the extractor's score alone does."""
    return np.where(known, 20.0, np.exp(-2 * soft_breaks) * ~forbidden)


def link_posteriors(mentions: Mentions, support: Floats) -> Floats:
    """Belief propagation between the mentions of each pair. What the link scores leave of 1 is "none of them"."""
    links, (statement, subject, value) = mentions.links, mentions.readings
    # Linkers spread their scores too evenly, so squares are nearer to the real odds.
    prior = links.score**2
    none = 0.5 * np.maximum(1 - total(links.mention, links.score), 0)[links.mention] ** 2 + 1e-12
    pair = mentions.pair[statement]
    combination, first = numbered(pair, subject, value)
    no_relation = np.maximum(1 - total(mentions.pair, mentions.score), _LEAST_NO_RELATION)[pair[first]]
    stated = total(combination, mentions.score[statement])
    gain = (no_relation + total(combination, mentions.score[statement] * support)) / (no_relation + stated) - 1
    pair, subject, value = pair[first], subject[first], value[first]

    belief = prior / (total(links.mention, prior)[links.mention] + none)
    for _ in range(_ROUNDS):
        evidence = np.zeros(len(prior))
        for own, other in ((subject, value), (value, subject)):
            message, row = numbered(pair, own)
            evidence += total(own[row], np.log1p(np.maximum(total(message, gain * belief[other]), -0.99)), len(prior))
        odds = prior * np.exp(np.clip(evidence, -20, 20))
        belief = odds / (total(links.mention, odds)[links.mention] + none)
    return np.where(links.fixed, 1.0, belief)
