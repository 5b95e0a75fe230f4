"""What is known of a graph as a whole, from which clues are mined."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kgpop.shapes.arrays import Mask
from kgpop.shapes.listing import Listing
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.samples import Samples
from kgpop.shapes.statistics import Statistics

T = TypeVar("T")


@dataclass(frozen=True)
class Survey:
    statistics: Statistics
    ontology: Ontology
    select: Callable[[str], pl.DataFrame]
    """The answer to any other SPARQL query about the graph. It is kept until the graph changes."""
    samples: Samples
    memory: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def kept(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Something that follows from this survey, and so is worked out once."""
        if key not in self.memory:
            self.memory[key] = work_out()
        return self.memory[key]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Scope:
    """The clues that are needed: those that bear on the `wanted` relations, with roles numbered by `relations`."""

    survey: Survey
    relations: Sequence[str]
    wanted: Collection[str]
    listings: Sequence[Listing] = ()
    """Of the mined shapes files in use. What they list stays as the user left it, and is not mined again."""

    @cached_property
    def statistics(self) -> Statistics:
        return self.survey.statistics.over(self.relations)

    @cached_property
    def unlisted(self) -> list[str]:
        """The relations whose own clues are to be mined."""
        return [
            name
            for name in (self.relations if self.wanted else ())
            if not any(name in listing.statistics.numbers for listing in self.listings)
        ]

    @cached_property
    def ruled(self) -> frozenset[str]:
        """The relations whose rules a file lists."""
        return frozenset().union(*(listing.ruled for listing in self.listings))

    @cached_property
    def unlisted_pairs(self) -> Mask:
        """[a, b]: whether a clue between the two roles is to be mined."""
        wanted = self.roles_of(self.wanted)
        pairs = wanted[:, None] | wanted
        for listing in self.listings:
            covered = self.roles_of(listing.covered)
            pairs[np.ix_(covered, covered)] = False
        return pairs

    def roles_of(self, relations: Collection[str]) -> Mask:
        names = relations if isinstance(relations, set | frozenset) else set(relations)
        return np.repeat([name in names for name in self.relations], 2).astype(bool)
