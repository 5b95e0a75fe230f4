from dataclasses import dataclass

import numpy as np

from kgpop.shapes.kinds import Clashes, ClueKind, Wording
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.terms import digest, local_name
from kgpop.shapes.vocabulary import SH

LOOPS = """SELECT DISTINCT ?relation WHERE {
  ?entity ?relation ?entity . # fact
}"""


@dataclass
class NoLoops(ClueKind):
    """A relation that never leads from an entity to itself in the graph may not start to."""

    relations: set[str]

    @classmethod
    def mine(cls, scope):
        return cls(set(scope.unlisted) - set(scope.survey.select(LOOPS)["relation"]))

    def clashes(self, triples, facts):
        has_clue = np.array([name in self.relations for name in facts.numbering.relations], dtype=bool)
        loops = np.flatnonzero(has_clue[triples.relation] & (triples.subject == triples.object))
        return Clashes(loops, role=2 * triples.relation[loops], detail=0 * loops, facts=0 * loops)

    def wording(self, role, detail, facts):
        relation = facts.numbering.role(role).relation
        clue = f"nothing has itself as {local_name(relation)}"
        return Wording(clue, f"it is a loop, and {clue}", shape_name(relation), SH.DisjointConstraintComponent)

    def shacl(self, prefixes):
        for relation in sorted(self.relations):
            role = Role(relation, Side.SUBJECT)
            yield role, prefixes.shape(shape_name(relation), role, SH.Violation, f"sh:disjoint {relation}")


def shape_name(relation):
    return f"<urn:no-loops:{digest(relation, 8)}>"
