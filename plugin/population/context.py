"""All that the steps of one run share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kgpop.arrays import Mask
from kgpop.inference.blame import losses_to_facts
from kgpop.inference.problem import Problem, Solution
from kgpop.inference.solver import Solver
from kgpop.population.encoding import Encoding
from kgpop.population.neighbourhood import Surroundings
from kgpop.population.rules import Rules
from kgpop.progress import Stopwatch
from kgpop.shapes.clues import Clues, Grade
from kgpop.sparql.graph import Graph
from kgpop.triples import Triples


@dataclass(frozen=True)
class Context:
    graph: Graph
    encoding: Encoding
    surroundings: Surroundings
    rules: Rules
    clues: Clues
    solver: Solver
    timed: Stopwatch

    @cached_property
    def hard(self) -> NDArray[np.bool_]:
        """[a, b]: whether a hard clue keeps the two roles apart."""
        return np.asarray(self.clues.exclusions == Grade.HARD)

    def contradicts_graph(self, triples: Triples) -> Mask:
        """Which triples break a hard clue together with a fact. One that the graph holds does not."""
        graph = self.surroundings.evidence
        losses = losses_to_facts(triples, graph.values, self.hard, self.clues.limits[Grade.HARD])
        return (losses.role >= 0) & ~graph.holds(triples)

    def solve(self, problem: Problem) -> Solution:
        with self.timed("solve"):
            return self.solver.solve(problem)
