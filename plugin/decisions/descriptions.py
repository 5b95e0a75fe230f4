"""The labels and classes that new entities may be given."""

from collections import defaultdict

import numpy as np
import polars as pl

from kgpop.candidates.batch import Batch
from kgpop.decisions.shacl_check import ShaclCheck
from kgpop.knowledge.context import Context
from kgpop.shapes.kinds import Grade
from kgpop.shapes.kinds.usual_classes import UsualClass
from kgpop.shapes.ontology import with_ancestors
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import TRIPLE, frame
from kgpop.shapes.vocabulary import RDF, SH


def allowed_descriptions(
    descriptions: dict[str, list[tuple[str, str]]], batch: Batch, context: Context
) -> pl.DataFrame:
    """As triples. A class is left out if a stated relation of the entity rules it out, and either if a shape does."""
    if not descriptions:
        return frame([])
    ontology, roles = context.scope.survey.ontology, defaultdict[str, set[Role]](set)
    usual = [rule for rule in context.clues.rules if isinstance(rule, UsualClass) and rule.grade is Grade.HARD]

    def fits(name: str, held: set[Role]) -> bool:
        lineage = with_ancestors([name], ontology.parents)
        is_declared_unfit = any(lineage & ontology.forbidden_classes(role) for role in held)
        return not (is_declared_unfit or any(rule.bars(lineage) for rule in usual if rule.role in held))

    for subject, relation, value in batch.values.select(TRIPLE).rows():
        for side, end in zip(Side, (subject, value), strict=True):
            if end in descriptions:
                roles[end].add(Role(relation, side))
    described = frame(
        (entity, link, value)
        for entity, held in sorted(roles.items())
        for link, value in descriptions[entity]
        if link != RDF.type or fits(value, held)
    )
    check = ShaclCheck(context.graph, context.other_shapes) if len(context.other_shapes) else None
    while check and len(found := check.breaches(_weighed(described), frame([]))):
        barred = found.filter(severity=SH.Violation)["row"].to_numpy()
        described = described[np.delete(np.arange(len(described)), barred)]
    return described


def _weighed(described: pl.DataFrame) -> pl.DataFrame:
    """A class is given up before a label."""
    return described.with_columns(row=pl.int_range(pl.len()), weight=(pl.col("predicate") != RDF.type).cast(pl.Float64))
