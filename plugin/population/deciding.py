"""From linked statements to the finished table of decisions."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgpop.arrays import Ints, Mask
from kgpop.population.constraints import Constraints
from kgpop.population.context import Context
from kgpop.population.decisions import decision_table, unusable_table
from kgpop.population.judging import Judge
from kgpop.population.linking import Linking
from kgpop.population.mentions import IS_USABLE
from kgpop.presets import Paper
from kgpop.shapes.terms import TRIPLE

_PROVEN = 1e-3


@dataclass(frozen=True)
class Outcome:
    table: pl.DataFrame
    objective: float
    bound: float
    notes: list[str]


def decide(
    context: Context,
    statements: pl.DataFrame,
    labels: pl.DataFrame | None,
    min_confidence: float,
    paper: Paper | None,
    linking: Linking | None,
) -> Outcome:
    usable = statements.filter(IS_USABLE)
    triples, said, candidate = context.encoding.aggregate(usable)
    labelled, is_right = _labelled(context.encoding.decode(triples), labels)
    with_literals = set(usable.filter(pl.col("object").str.starts_with('"'))["predicate"].unique())
    constraints = Constraints(context.graph, context.rules.other_shacl(with_literals, paper))
    verdicts = Judge(context, triples, said, labelled, is_right, min_confidence, paper, linking).verdicts(constraints)

    origins = (
        usable.select("source", "links", row=candidate)
        .sort("row", "source")
        .group_by("row", maintain_order=True)
        .agg(pl.min("links"), sources=pl.col("source").drop_nulls().unique(maintain_order=True))
    )
    table = decision_table(context, verdicts, min_confidence).with_columns(origins.drop("row"))
    table = pl.concat([table, unusable_table(statements.filter(~IS_USABLE)).sort(TRIPLE)], how="diagonal")

    choice, notes = verdicts.choice, list(verdicts.assessment.notes)
    if table.is_empty():
        notes.append("there are no candidates, so there is nothing to do")
    if labels is not None and len(labelled) < labels.n_unique(TRIPLE):
        notes.append(f"{labels.n_unique(TRIPLE) - len(labelled):,} labels are not about a candidate, and were not used")
    if choice.bound - choice.objective > _PROVEN * choice.objective and not (paper and paper.baseline):
        notes.append(
            "the solver did not finish: the result is consistent, but a better one may exist; see --time-limit"
        )
    return Outcome(table, choice.objective, choice.bound, notes)


def _labelled(candidates: pl.DataFrame, labels: pl.DataFrame | None) -> tuple[Ints, Mask]:
    if labels is None:
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=bool)
    verdicts = labels.group_by(TRIPLE).agg(pl.col("right").all())
    found = candidates.with_row_index("row").join(verdicts, on=TRIPLE, maintain_order="left")
    return found["row"].to_numpy().astype(np.int64), found["right"].to_numpy()
