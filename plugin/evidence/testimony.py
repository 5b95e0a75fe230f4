"""Who said each candidate, and where. Statements that agree in triple, source and extractor count once."""

from dataclasses import dataclass

import numpy as np

from kgpop.candidates.batch import Batch
from kgpop.shapes.arrays import Floats, Ints, Mask, best_rows, greatest, numbered, total
from kgpop.shapes.columns import distinct, positions
from kgpop.shapes.spilling import spilled_property

VOTE = 0.5
"""The score of a statement whose own score says nothing."""


@dataclass(frozen=True)
class Claims:
    """One row for each extractor of each candidate."""

    of_statement: Ints
    candidate: Ints
    extractor: Ints

    def mean(self, values: Floats) -> Floats:
        """For each candidate, over its extractors."""
        return total(self.candidate, values) / np.bincount(self.candidate)


@dataclass(frozen=True)
class Testimony:
    """One row for each statement that counts."""

    row: Ints
    """Among the batch's rows."""
    candidate: Ints
    source: Ints
    """-1 where it has none."""
    extractor: Ints
    score: Floats
    scored: Mask
    extractor_names: list[str]
    """Empty for an input that names none."""

    @classmethod
    def of(cls, batch: Batch) -> "Testimony":
        said, rows = batch.statements, batch.rows
        names = distinct(rows["extractor"])
        name = positions(rows["extractor"], names)
        extractor, example = numbered(name, np.where(name < 0, rows["input"].to_numpy(), 0))
        # A statement without a source may be a repeat of one that has it.
        claim, _ = numbered(said.candidate, extractor)
        some_source = greatest(claim, (said.sentence + 1).astype(float)).astype(np.int64)[claim] - 1
        source = np.where(said.sentence < 0, some_source, said.sentence)
        score = np.maximum(np.where(said.scored, said.score, np.minimum(said.score, VOTE)), 1e-3)
        same, distinct_rows = numbered(said.candidate, source, extractor)
        row = best_rows(same, score + said.scored, len(distinct_rows))
        extractor_names = [names[number] if number >= 0 else "" for number in name[example].tolist()]
        return cls(row, said.candidate[row], source[row], extractor[row], score[row], said.scored[row], extractor_names)

    @spilled_property
    def claims(self) -> Claims:
        claim, example = numbered(self.candidate, self.extractor)
        return Claims(claim, self.candidate[example], self.extractor[example])

    @spilled_property
    def passage(self) -> Ints:
        """The source or, for a statement that has none, a number of its own."""
        return numbered(self.source, np.where(self.source < 0, np.arange(len(self.source)), 0))[0]

    def count_sources(self, group: Ints) -> Floats:
        """For each group of statements. Those without a source have one between them."""
        return np.bincount(group[numbered(group, self.source)[1]]).astype(float)
