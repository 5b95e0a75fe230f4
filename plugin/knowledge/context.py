"""What the graph says of one batch, and what it requires of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from kgpop.shapes.arrays import Mask
from kgpop.shapes.clues import Clues
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.survey import Scope
from kgpop.shapes.triples import Triples
from kgpop.shapes.web import Web
from kgpop.sparql.graph import Graph


@dataclass(frozen=True)
class Context:
    graph: Graph
    facts: Neighbourhood
    """The graph as it is: what a new triple must agree with."""
    background: Neighbourhood
    """The graph without the candidates that kgpop itself wrote, which must not vouch for themselves."""
    scope: Scope
    """With the statistics of that background."""
    clues: Clues
    other_shapes: pl.DataFrame
    """The SHACL that is no clue."""
    web: Callable[[], Web | None]

    def without(self, facts: Triples) -> "Context":
        """As if the graph did not hold these."""
        if not len(facts):
            return self
        background = self.background.minus(facts[self.background.holds(facts)])
        return replace(self, facts=self.facts.minus(facts), background=background)

    def contradicts_graph(self, triples: Triples) -> Mask:
        """Which triples break a hard clue together with the background. One that it holds does not."""
        return self.clues.are_broken(triples, self.background) & ~self.background.holds(triples)
