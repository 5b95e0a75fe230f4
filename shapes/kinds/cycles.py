"""Cycles: a relation that is declared transitive and irreflexive never leads back to where it started."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import OWL, SH

# A path of facts is far shorter than one with a candidate, so a cycle that needs no other candidate is found first.
_FACT_LENGTH = 1e-9


@dataclass(frozen=True, kw_only=True)
class NoCycle(Rule):
    name, component = "acyclic", SH.DisjointConstraintComponent

    steps: tuple[Role, ...]
    """The roles that lead the same way as the relation, which is among them."""

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["NoCycle"]:
        role, ontology = subject_role(relation), survey.ontology
        for wider in sorted(ontology.implied(role)):
            traits = {trait for widest in ontology.implied(wider) for trait in ontology.traits(widest.relation)}
            is_strict = traits & {OWL.IrreflexiveProperty, OWL.AsymmetricProperty}
            if is_strict and OWL.TransitiveProperty in ontology.traits(wider.relation):
                steps = tuple(sorted(ontology.implying(wider)))
                yield cls(role=role, steps=steps, grade=Grade.HARD, grounds="declared")

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "NoCycle":
        steps = tuple(step.inverse for step in shape[SH.path][SH.oneOrMorePath].roles)
        return cls(role=subject_role(role.relation), grade=grade, steps=steps)

    def constraint(self, prefixes: Prefixes) -> str:
        back = prefixes.paths(tuple(step.inverse for step in self.steps), "  ")
        return f"sh:path [ sh:oneOrMorePath {back} ] ; sh:disjoint {prefixes.shorten(self.role.relation)}"

    @property
    def clue(self) -> str:
        return f"no chain of {self.title} leads back to its start"

    @property
    def relations(self) -> Collection[str]:
        return {self.role.relation, *(step.relation for step in self.steps)}

    def groups(self, view: View) -> Iterator[Group]:
        """For each candidate, the cycle through it that has the fewest other candidates."""
        if not (closing := view.proposed(self.role.relation)):
            return
        steps = sorted(view.reachable({triple.object for triple in closing}, self.steps))
        steps.sort(key=lambda step: view.is_fact(step[0]))  # of two links between the same nodes, a fact is kept
        ends = {triple.end(side) for triple in (*closing, *(triple for triple, _ in steps)) for side in Side}
        number = {node: n for n, node in enumerate(sorted(ends))}
        edges = {(number[triple.end(side)], number[triple.end(side.opposite)]): triple for triple, side in steps}
        lengths = [_FACT_LENGTH if view.is_fact(triple) else 1 for triple in edges.values()]
        graph = csr_array((lengths, np.array(list(edges), dtype=np.int32).reshape(-1, 2).T), shape=(len(number),) * 2)
        _, component = connected_components(graph, connection="strong")
        for triple in closing:
            start, node = number[triple.object], number[triple.subject]
            if component[start] == component[node]:
                _, previous = dijkstra(graph, indices=start, return_predecessors=True)
                cycle = [triple]
                while node != start:
                    cycle.append(edges[previous[node], node])
                    node = previous[node]
                yield Group.not_all(*cycle)


class NoCycles(Rules):
    rule = NoCycle
