"""Chen et al. 2014, section 4: links and relations chosen together, and the confidence of their triples."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgpop.candidates.batch import Batch, Linking
from kgpop.candidates.verdicts import Verdicts
from kgpop.errors import InputError
from kgpop.knowledge.context import Context
from kgpop.paper.formulas import labelled_confidence
from kgpop.paper.preferences import preferences
from kgpop.paper.settings import Paper
from kgpop.selection.best_set import Solve
from kgpop.selection.joint import Mentions, joint_model
from kgpop.shapes.arrays import Floats, Ints, Mask, best_rows, greatest, greatest_other, numbered, ranks, total
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.terms import TRIPLE


@dataclass(frozen=True)
class Readings(Linking):
    features: pl.DataFrame
    """The triple of each chosen reading, with the features of the paper's Table 1."""
    objective: float
    bound: float


def link_jointly(mentions: Mentions, context: Context, paper: Paper, clues: Exclusions, solve: Solve) -> Readings:
    is_pipeline = paper.baseline == "pipeline"
    top_links, top_relations = (1, 1) if is_pipeline else (paper.top_links, paper.top_relations)
    link_weight, relation_weight, preference_weight = (1, 1, 0) if is_pipeline else paper.weights
    mentions = replace(mentions, links=mentions.links[ranks(mentions.links.mention, mentions.links.score) < top_links])
    links, statement = mentions.links, mentions.readings[0]
    # "No relation" has what the relations leave of 1, and competes with them for the pair's top places.
    no_relation = np.maximum(1 - total(mentions.pair, mentions.score), 0)
    place = ranks(np.append(np.arange(len(no_relation)), mentions.pair), np.append(no_relation, mentions.score))
    keeps_none, is_kept = np.split(place < top_relations, [len(no_relation)])
    no_relation *= keeps_none

    liking = preferences(context, mentions.triples, explicit="E" in paper.variant)
    gain = relation_weight * (mentions.score - no_relation[mentions.pair])[statement] + preference_weight * liking.sum(
        0
    )
    readings = np.flatnonzero(is_kept[statement] & (gain > 0))
    solution = solve(joint_model(mentions, readings, gain[readings], link_weight * links.score * ~links.fixed, clues))
    chosen = links.fixed | solution.chosen[len(solution.chosen) - len(links.score) :]
    features = _features(mentions, context, readings[solution.chosen[: len(readings)]], liking)
    offset = relation_weight * no_relation.sum()
    return Readings(links[chosen], links.score[chosen], features, solution.objective + offset, solution.bound + offset)


def _features(mentions: Mentions, context: Context, picked: Ints, liking: Floats) -> pl.DataFrame:
    statement, subject, value = mentions.readings[:, picked]
    score, pair, triples = mentions.score[statement], mentions.pair[statement], mentions.triples[picked]
    best = greatest(mentions.pair, mentions.score)
    second = greatest_other(mentions.pair, mentions.score)[best_rows(mentions.pair, mentions.score, len(best))]
    return context.facts.numbering.decode(triples).with_columns(
        relation_score=score,
        subject_score=mentions.links.score[subject],
        object_score=mentions.links.score[value],
        subject_preference=liking[0, picked],
        object_preference=liking[1, picked],
        lead=best[pair] / np.maximum(second[pair], 0.01),
        share=score / np.maximum(best[pair], 1e-9),
        coherent=(~context.contradicts_graph(triples)).astype(float),
    )


def reading_confidence(batch: Batch, verdicts: Verdicts) -> tuple[Floats, Mask]:
    """Each candidate's confidence from its best chosen reading, and whether it has one."""
    assert isinstance(batch.linking, Readings)
    product = pl.col("relation_score") * pl.col("subject_score") * pl.col("object_score")
    readings = batch.linking.features.with_columns(product=product, sentences=pl.len().over(TRIPLE)).sort(pl.all())
    best = readings.sort("product", descending=True, maintain_order=True).unique(
        TRIPLE, keep="first", maintain_order=True
    )
    table = batch.values.join(best, on=TRIPLE, how="left", maintain_order="left")
    picked, confidence = table["product"].is_not_null().to_numpy(), table["product"].fill_null(0).to_numpy().copy()
    if verdicts.given.any():
        labelled = np.flatnonzero(verdicts.given[picked])
        if len(set(right := verdicts.right[picked][labelled])) < 2:
            raise InputError("the paper's confidence needs both right and wrong labels on triples that it chose")
        pair = numbered(batch.triples.subject, batch.triples.object)[0]
        stated = pair[batch.statements.candidate]
        sentences = np.bincount(stated[numbered(stated, batch.statements.sentence)[1]])
        columns = table.with_columns(pl.col("sentences") / sentences[pair]).drop(*TRIPLE, "product").to_numpy()
        confidence[picked] = labelled_confidence(columns[picked], labelled, right)
    return confidence.round(6), picked
