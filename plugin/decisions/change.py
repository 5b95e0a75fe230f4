"""What a judgement asks of the graph, and whether that is still right by the time it is written."""

import numpy as np
import polars as pl

from kgpop.decisions.judgement import Judgement
from kgpop.decisions.shacl_check import ShaclCheck
from kgpop.knowledge.keeper import Knowledge
from kgpop.knowledge.neighbours import with_links
from kgpop.shapes.arrays import Mask
from kgpop.shapes.columns import nulls, with_columns
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.vocabulary import SH
from kgpop.sparql.runs.plan import Change
from kgpop.sparql.runs.retracting import located


def change_for(judgement: Judgement) -> Change:
    """The accepted triples come after the labels and classes of the new entities in them."""
    new = _facts(judgement, judgement.accepted)
    new = with_columns(new, introduces=nulls(len(new)))
    if len(judgement.described):
        is_used = pl.col("subject").is_in(pl.concat([new["subject"], new["object"]]).implode())
        described = judgement.described.filter(is_used).with_columns(confidence=1.0, introduces="subject")
        others = new.join(described, on=TRIPLE, how="anti", maintain_order="left")
        new = pl.concat([described, others], how="diagonal").select(new.columns)
    retracted = located(judgement.context.graph, judgement.batch.terms(np.flatnonzero(judgement.retracted)))
    return Change(
        judgement.fingerprint,
        new,
        _facts(judgement, judgement.restated),
        retracted,
        judgement.remainder(after_write=True),
    )


def _facts(judgement: Judgement, mask: Mask) -> pl.DataFrame:
    batch, rows = judgement.batch, np.flatnonzero(mask)
    sources = batch.origins(rows)["sources"] if len(rows) else pl.Series(dtype=pl.List(pl.String))
    return with_columns(
        batch.terms(rows), sources=sources, confidence=pl.Series(judgement.field.assessment.confidence[rows])
    )


def still_agrees(judgement: Judgement, knowledge: Knowledge) -> bool:
    """Whether the selected triples break no hard clue or shape with the graph as it is now, be they in it or not."""
    return not judgement.selected.any() or (_keeps_clues(judgement, knowledge) and _keeps_other_shapes(judgement))


def _keeps_clues(judgement: Judgement, knowledge: Knowledge) -> bool:
    strategy, field, survey = judgement.strategy, judgement.field, judgement.context.scope.survey
    if not field.clues.allow(field.batch.triples[judgement.selected], field.facts):
        return True  # the strategy does not hold candidates to the clues
    changed = judgement.accepted | judgement.retracted
    terms, is_vouched, is_selected = (
        judgement.batch.numbering.decode(judgement.batch.triples[changed]),
        judgement.vouched[changed],
        judgement.selected[changed],
    )
    profiles = knowledge.profiles(survey, terms, pl.concat([terms["subject"], terms["object"]]), live=True)
    triples = profiles.numbering.encode(terms)
    facts = with_links(judgement.context.graph, profiles, triples)
    others = strategy.binding(facts.minus(triples[facts.holds(triples)])).plus(triples[is_vouched])
    clues = knowledge.clues(knowledge.scope(survey, facts, triples), strategy.mine)
    return strategy.enforced(clues).allow(triples[is_selected], others)


def _keeps_other_shapes(judgement: Judgement) -> bool:
    if judgement.context.other_shapes.is_empty():
        return True
    check = ShaclCheck(judgement.context.graph, judgement.context.other_shapes)
    while len(found := judgement.breaches_under(check)):
        if len(found.filter(severity=SH.Violation)):
            return False
    return True
