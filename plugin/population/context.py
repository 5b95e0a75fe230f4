"""All that the steps of one run share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kgpop.inference.problem import Problem, Solution
from kgpop.inference.solver import Solver
from kgpop.population.encoding import Encoding
from kgpop.population.neighbourhood import Surroundings
from kgpop.population.rules import Rules
from kgpop.progress import Stopwatch
from kgpop.shapes.clues import Clues, Grade
from kgpop.sparql.graph import Graph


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

    def solve(self, problem: Problem) -> Solution:
        with self.timed("solve"):
            return self.solver.solve(problem)
