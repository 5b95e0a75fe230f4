"""A strategy is one way of judging a batch: which clues hold, how mentions are linked, and what is chosen."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

from kgpop.candidates.batch import Batch, Linking
from kgpop.candidates.proposals import Proposals
from kgpop.candidates.verdicts import Verdicts
from kgpop.confidence.lessons import Lesson, Lessons
from kgpop.confidence.model import ConfidenceModel
from kgpop.evidence.track_record import Tallies
from kgpop.knowledge.context import Context
from kgpop.knowledge.keeper import Knowledge
from kgpop.selection.best_set import Selection, Solve
from kgpop.selection.joint import Mentions
from kgpop.shapes.arrays import Floats, Ints, Mask
from kgpop.shapes.clues import Clues
from kgpop.shapes.kinds import ClueKind
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.survey import Scope


@dataclass(frozen=True)
class Assessment:
    confidence: Floats
    weight: Floats
    admitted: Mask
    """False where the strategy rules a candidate out before any clue does."""
    remarks: Callable[[Ints], tuple[pl.Series, Ints]]
    """For some candidates, what moved each confidence in words, and the other candidate that those are about or -1."""
    notes: list[str] = field(default_factory=list)
    model: ConfidenceModel | None = None
    """With what the batch has taught it."""
    tallies: Tallies = field(default_factory=dict)
    """Of this batch alone."""
    lessons: Sequence[Lesson] = ()
    threshold: float | None = None
    """The one that it has chosen, where the user gave none."""
    own: Floats | None = None
    """The confidences as they would be without each one's own verdict..."""
    unaided: Floats | None = None
    """...and without any."""
    effects: Callable[[Ints], dict[str, Floats]] | None = None
    """For some candidates, what each kind of evidence added to their log-odds."""


@dataclass(frozen=True)
class Field:
    """The candidates that selection may pick from."""

    batch: Batch
    assessment: Assessment
    min_confidence: float
    is_open: Mask
    """Not ruled out, and not settled by a verdict."""
    known: Mask
    clues: Clues
    facts: Neighbourhood
    """What the chosen ones must agree with."""

    @property
    def eligible(self) -> Mask:
        return self.is_open & (self.assessment.confidence >= self.min_confidence)


class Strategy(ABC):
    """Its `repr` is part of a run's id."""

    min_confidence: float
    """The threshold, unless the user gives one."""
    only_shapes = False
    """Whether shapes written by hand always stand alone."""
    surveys_whole_graph = True
    """Whether it needs statistics of other relations than the candidates'."""
    numbers_all_relations = False
    """Whether it also needs the relations that none of the batch's entities has."""
    optimises = True
    """Whether a gap between the objective and its bound means that the solver did not finish."""
    caution: str | None = None
    """Why `populate` writes only when told to, if so."""

    def prepare(self, knowledge: Knowledge) -> None:  # noqa: B027
        """Do now what the first batch would have to wait for."""

    @property
    def learner(self) -> ConfidenceModel | None:
        """Its model, if it learns from earlier runs."""
        return None

    def remembering(self, model: ConfidenceModel | None, lessons: Lessons) -> "Strategy":
        return self

    def for_batch(self, proposals: Proposals) -> "Strategy":
        return self

    @abstractmethod
    def mine(self, scope: Scope) -> Sequence[ClueKind]:
        """One instance of each kind of clue."""

    def enforced(self, clues: Clues) -> Clues:
        """Of the mined and the stated clues, those that count."""
        return clues

    def binding(self, facts: Neighbourhood) -> Neighbourhood:
        """The part of the graph that new triples must agree with."""
        return facts

    def link(self, mentions: Mentions, context: Context, solve: Solve) -> Linking:
        return Linking.fixed(mentions)

    @abstractmethod
    def assess(
        self, batch: Batch, context: Context, verdicts: Verdicts, min_confidence: float | None
    ) -> Assessment: ...

    @abstractmethod
    def select(self, field: Field, context: Context, solve: Solve) -> Selection: ...
