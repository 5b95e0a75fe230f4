"""A curator's verdicts, matched to the candidates that they are about."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kgpop.candidates.batch import Batch
from kgpop.candidates.proposals import Proposals
from kgpop.candidates.resolver import Resolver
from kgpop.shapes.arrays import Mask, marked
from kgpop.shapes.terms import TRIPLE, written


@dataclass(frozen=True)
class Verdicts:
    right: Mask
    wrong: Mask
    unused: list[str] = field(default_factory=list)
    """Each verdict that is about no candidate, with its place and the cause."""

    @classmethod
    def match(cls, labels: pl.DataFrame | None, batch: Batch, resolver: Resolver) -> "Verdicts":
        """A name that several entities share stands for the one that a candidate has."""
        if labels is None or labels.is_empty():
            return cls(*np.zeros((2, len(batch)), dtype=bool))
        labels = labels.with_row_index("label")
        meanings = _meanings(Proposals.split(resolver.resolve(labels.with_columns(confidence=1.0))))
        found = meanings.join(batch.values.with_row_index("candidate"), on=TRIPLE)
        is_vague = pl.col("right") & (pl.len().over("label") > 1)
        vague, found = found.filter(is_vague), found.filter(~is_vague)
        is_overruled = pl.col("right") & ~pl.col("right").all().over("candidate")
        overruled, used = found.filter(is_overruled), found.filter(~is_overruled)

        unusable = meanings.join(batch.unusable.select(*TRIPLE, why="problem"), on=TRIPLE)
        causes = {  # a later cause is the more telling one
            **dict(unusable.select("label", "its candidate cannot be written: " + pl.col("why")).rows()),
            **dict(meanings.drop_nulls("problem").select("label", "problem").rows()),
            **dict.fromkeys(vague["label"], "several candidates have these names; give their IRIs"),
            **dict.fromkeys(overruled["label"], "another label calls the same candidate wrong"),
        }
        left_over = labels.join(used, on="label", how="anti").sort("label")
        unused = [
            f"{place}: {written(triple)}: {causes.get(label, 'no candidate has this triple')}"
            for label, place, *triple in left_over.select("label", "place", *TRIPLE).rows()
        ]
        right, wrong = (marked(used.filter(right=one)["candidate"].to_numpy(), len(batch)) for one in (True, False))
        return cls(right, wrong, unused)

    @property
    def given(self) -> Mask:
        return self.right | self.wrong


def _meanings(resolved: Proposals) -> pl.DataFrame:
    """One row for each triple that a label may mean."""
    rows, links = resolved.statements, resolved.links.select(mention="subject", entity="object")
    for end in ("subject", "object"):
        rows = rows.join(links, left_on=end, right_on="mention", how="left")
        rows = rows.with_columns(pl.coalesce("entity", end).alias(end)).drop("entity")
    return rows
