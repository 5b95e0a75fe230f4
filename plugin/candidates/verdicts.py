"""A curator's verdicts, matched to the candidates that they are about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from kgpop.candidates.batch import Batch
from kgpop.candidates.proposals import Proposals
from kgpop.candidates.resolver import Resolver
from kgpop.shapes.arrays import Floats, Ints, Mask
from kgpop.shapes.columns import strings
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE, written

Said = Mapping[Fact, tuple[bool, float | None]]
"""Whether each triple is right, and its sampling if it was a question."""


@dataclass(frozen=True)
class Labels:
    """As they were given, and one row for each triple that a label may mean."""

    given: pl.DataFrame | None = None
    meanings: pl.DataFrame | None = None

    @classmethod
    def resolve(cls, labels: pl.DataFrame | None, resolver: Resolver) -> "Labels":
        if labels is None or labels.is_empty():
            return cls()
        labels = labels.with_row_index("label")
        resolved = Proposals.split(resolver.resolve(labels.with_columns(confidence=1.0)))
        return cls(labels, resolved.meant(resolved.statements))

    @cached_property
    def said(self) -> dict[Fact, tuple[bool, float | None]]:
        """By those that mean just one triple."""
        if self.meanings is None:
            return {}
        return _said(self.meanings.filter(pl.len().over("label") == 1, pl.col("problem").is_null()))

    @cached_property
    def certain(self) -> dict[Fact, bool]:
        return {triple: is_right for triple, (is_right, _) in self.said.items()}


@dataclass(frozen=True)
class Verdicts:
    right: Mask
    wrong: Mask
    sampling: Floats
    """Not a number where it was no question."""
    said: dict[Fact, tuple[bool, float | None]] = field(default_factory=dict)
    """By this call's labels."""
    unused: list[str] = field(default_factory=list)
    """Each verdict that is about no candidate, with its place and the cause."""

    @classmethod
    def match(cls, labels: Labels, batch: Batch, earlier: Said) -> "Verdicts":
        """A new verdict overrules an earlier one."""
        said, unused = _matched(labels, batch)
        right, wrong = np.zeros((2, len(batch)), dtype=bool)
        sampling = np.full(len(batch), np.nan)
        rows = _possibly_among(batch, [*earlier, *said])
        for row, triple in zip(rows.tolist(), batch.numbering.facts(batch.triples[rows]), strict=True):
            for is_right, chance in filter(None, (earlier.get(triple), said.get(triple))):
                right[row], wrong[row] = is_right, not is_right
                sampling[row] = sampling[row] if chance is None else chance
        return cls(right, wrong, sampling, said, unused)

    @property
    def given(self) -> Mask:
        return self.right | self.wrong


def _possibly_among(batch: Batch, triples: list[Fact]) -> Ints:
    """The candidates of a large batch that share their subject with any of the triples, or all of a small one."""
    if not triples or len(batch) <= len(triples):
        return np.arange(len(batch) * bool(triples))
    subjects = batch.numbering.node_numbers(strings([triple.subject for triple in triples]))
    return np.flatnonzero(np.isin(batch.triples.subject, subjects))


def _matched(labels: Labels, batch: Batch) -> tuple[dict[Fact, tuple[bool, float | None]], list[str]]:
    """A name that several entities share stands for the one that a candidate has."""
    if labels.given is None or (meanings := labels.meanings) is None:
        return {}, []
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
    left_over = labels.given.join(used, on="label", how="anti").sort("label")
    unused = [
        f"{place}: {written(triple)}: {causes.get(label, 'no candidate has this triple')}"
        for label, place, *triple in left_over.select("label", "place", *TRIPLE).rows()
    ]
    return _said(used), unused


def _said(rows: pl.DataFrame) -> dict[Fact, tuple[bool, float | None]]:
    """Where two names for a triple disagree, it is wrong."""
    ordered = rows.sort("right", descending=True).select(*TRIPLE, "right", "sampling")
    return {Fact(*triple): (is_right, sampling) for *triple, is_right, sampling in ordered.rows()}
