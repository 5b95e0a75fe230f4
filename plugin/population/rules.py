"""The statistics and clues of one run: from the shapes where they have them, else from the graph."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgpop.arrays import Mask
from kgpop.errors import InputError
from kgpop.mining import derive_clues
from kgpop.presets import Paper
from kgpop.scoring.inputs import Neighbourhood
from kgpop.shapes.clues import Clues
from kgpop.shapes.grading import pmi_clues
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.reading import Shapes, parse_turtle
from kgpop.shapes.roles import Side
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import SH, is_bookkeeping
from kgpop.shapes.writing import class_shapes, shape_text
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import MOST_RELATIONS, largest, mine_ontology, mine_statistics, relation_sizes


@dataclass(frozen=True)
class Rules:
    statistics: Statistics
    ontology: Ontology
    shapes: Shapes | None
    mined_now: bool
    wanted: frozenset[str]
    """The candidates' relations."""

    @classmethod
    def gather(cls, graph: Graph, shapes: Shapes | None, wanted: Collection[str], *, whole: bool) -> "Rules":
        """`whole` asks for the graph's other relations too, as needed to hold candidates to its facts."""
        if len(wanted) > MOST_RELATIONS:
            raise InputError(f"the candidates have {len(wanted):,} relations, and the limit is {MOST_RELATIONS:,}")
        factual = {name for name in wanted if not is_bookkeeping(name)}
        ontology = mine_ontology(graph) if whole else Ontology()
        for evidence in shapes.evidence if shapes else ():
            if not relation_sizes(graph, factual - set(evidence.statistics.relations)):
                return cls(evidence.statistics, ontology, shapes, False, frozenset(wanted))
        sizes = largest(relation_sizes(graph, None if whole else factual), factual)
        return cls(mine_statistics(graph, sizes), ontology, shapes, True, frozenset(wanted))

    @property
    def relations(self) -> list[str]:
        given = {
            role.relation for shape in (self.shapes.own if self.shapes else ()) for role in (shape.target, *shape.paths)
        }
        return sorted({*self.statistics.relations, *self.wanted, *given})

    def settled(self, relations: Sequence[str], facts: Neighbourhood, evidence: Neighbourhood) -> "Rules":
        """Numbered by `relations`, and counted as if the graph said what `evidence` does of these entities."""
        statistics = self.statistics
        if self.mined_now and facts.values.sum() != evidence.values.sum():
            before, after = (
                Statistics.from_profiles(relations, part.values, part.links).over(statistics.relations)
                for part in (facts, evidence)
            )
            statistics = statistics.revised(before, after)
        return replace(self, statistics=statistics.over(relations))

    def clues(self, paper: Paper | None, *, joint: bool) -> Clues:
        clues = self._all_clues(paper, joint)
        if paper is None:
            return clues
        free = paper.style == "soft" and paper.alpha == 0  # then no type clue costs anything
        return clues.of_kinds(kind for kind in paper.clues if kind.startswith("unique") or not free)

    def _all_clues(self, paper: Paper | None, joint: bool) -> Clues:
        """Shapes written by hand stand alone. Mined ones are completed, but what they cover stays as edited."""
        relations = self.statistics.relations
        if self.shapes is None:
            return self._derived(paper, joint)
        given = Clues.from_shapes(self.shapes.own, relations)
        if not self.shapes.evidence:
            return given
        pairs, limited = (np.ones(given.exclusions.shape, dtype=bool), np.ones(len(given.exclusions), dtype=bool))
        for evidence in self.shapes.evidence:
            covered = self._roles(evidence.covered)
            pairs[np.ix_(covered, covered)] = False
            limited &= ~self._roles(set(evidence.statistics.relations))
        return given | self._derived(paper, joint).only(pairs, limited)

    def _derived(self, paper: Paper | None, joint: bool) -> Clues:
        if paper and joint:
            return pmi_clues(self.statistics, paper.conflict_threshold)
        return derive_clues(self.statistics, self.ontology, paper, self._roles(self.wanted))

    def _roles(self, relations: Collection[str]) -> Mask:
        return np.repeat([name in relations for name in self.statistics.relations], 2).astype(bool)

    def other_shacl(self, with_literals: Collection[str], paper: Paper | None) -> pl.DataFrame:
        """The shapes that pySHACL must check."""
        prefixes = Prefixes([])
        if self.shapes is None:
            declared = [] if paper else class_shapes(self.ontology, sorted(self.wanted), prefixes)
            return parse_turtle(prefixes.header() + "".join(declared))
        # A literal holds no role, but a plain shape on a relation's objects applies to literals too.
        on_literals = [
            shape_text(shape, prefixes)
            for shape in self.shapes.own
            if shape.target.side is Side.OBJECT
            and shape.target.relation in with_literals
            and shape.component != SH.OrConstraintComponent
        ]
        return pl.concat([self.shapes.other, parse_turtle(prefixes.header() + "".join(on_literals))])
