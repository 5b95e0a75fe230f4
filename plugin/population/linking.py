"""Choose each mention's entity together with the relations that it is in."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgpop.arrays import Floats, best_rows, greatest, greatest_other, ranks, total
from kgpop.inference.joint import Links, Mentions, joint_model
from kgpop.inference.problem import Solution
from kgpop.population.context import Context
from kgpop.population.preferences import preferences
from kgpop.presets import Paper
from kgpop.scoring.features import soft_breaks
from kgpop.scoring.links import link_posteriors, reading_support

_NEAR_TIE = 0.95
_PLAUSIBLE = 0.05


@dataclass(frozen=True)
class Linking:
    links: Links
    """The chosen ones."""
    belief: Floats
    solution: Solution
    readings: pl.DataFrame | None = None
    """The paper's model also settles the relations: its chosen readings, with the features of its Table 1."""


def link(context: Context, mentions: Mentions) -> Linking:
    """The default: the most expected right links and readings that agree with the hard clues."""
    links, triples, (statement, subject, value) = mentions.links, mentions.triples, mentions.readings
    graph, held = context.surroundings.evidence, mentions.triples.holdings
    forbidden = context.contradicts_graph(triples)
    breaks = total(held.triple, soft_breaks(held, graph, context.clues)[0][held.holding], len(triples))
    support = reading_support(graph.holds(triples), forbidden, breaks)
    belief = link_posteriors(mentions, support)
    worth = mentions.score[statement] * np.minimum(support, 1) * belief[subject] * belief[value]
    readings = np.flatnonzero(worth >= _PLAUSIBLE)
    solution = context.solve(joint_model(mentions, readings, worth[readings], belief * ~links.fixed, context.hard))
    chosen = solution.chosen[len(solution.chosen) - len(belief) :]
    rival = greatest_other(links.mention, belief)
    tied = (rival >= _NEAR_TIE * belief) & (belief >= _NEAR_TIE * rival)
    return Linking(links[chosen & ~tied], belief[chosen & ~tied], solution)


def link_as_published(context: Context, mentions: Mentions, paper: Paper) -> Linking:
    """Chen et al. 2014, section 4, or its pipeline."""
    pipeline = paper.baseline == "pipeline"
    top_links, top_relations = (1, 1) if pipeline else (paper.top_links, paper.top_relations)
    mentions = replace(mentions, links=mentions.links[ranks(mentions.links.mention, mentions.links.score) < top_links])
    links, (statement, subject, value) = mentions.links, mentions.readings
    # "No relation" has what the relations leave of 1, and competes with them for the pair's top places.
    no_relation = np.maximum(1 - total(mentions.pair, mentions.score), 0)
    place = ranks(np.append(np.arange(len(no_relation)), mentions.pair), np.append(no_relation, mentions.score))
    kept_none, kept = np.split(place < top_relations, [len(no_relation)])
    no_relation *= kept_none

    link_weight, relation_weight, preference_weight = (1, 1, 0) if pipeline else paper.weights
    liking = preferences(context, mentions.triples, explicit="E" in paper.variant)
    gain = relation_weight * (mentions.score - no_relation[mentions.pair])[statement] + preference_weight * liking.sum(
        0
    )
    readings = np.flatnonzero(kept[statement] & (gain > 0))
    excluded = context.hard & (paper.variant.endswith("G") and not pipeline)
    solution = context.solve(
        joint_model(mentions, readings, gain[readings], link_weight * links.score * ~links.fixed, excluded)
    )
    chosen, picked = (
        solution.chosen[len(solution.chosen) - len(links.score) :],
        readings[solution.chosen[: len(readings)]],
    )
    offset = relation_weight * no_relation.sum()

    score, pair = mentions.score[statement[picked]], mentions.pair[statement[picked]]
    best = greatest(mentions.pair, mentions.score)
    second = greatest_other(mentions.pair, mentions.score)[best_rows(mentions.pair, mentions.score, len(best))]
    coherent = ~context.contradicts_graph(mentions.triples[picked])
    table = context.encoding.decode(mentions.triples[picked]).with_columns(
        relation_score=score,
        subject_score=links.score[subject[picked]],
        object_score=links.score[value[picked]],
        subject_preference=liking[0, picked],
        object_preference=liking[1, picked],
        lead=best[pair] / np.maximum(second[pair], 0.01),
        share=score / np.maximum(best[pair], 1e-9),
        coherent=coherent.astype(float),
    )
    solution = Solution(solution.chosen, solution.objective + offset, solution.bound + offset)
    return Linking(links[chosen], links.score[chosen], solution, table)
