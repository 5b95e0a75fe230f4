"""Fetch the triples that SHACL looks at."""

from collections.abc import Collection
from functools import cached_property

import polars as pl

from kgpop.shapes.columns import strings
from kgpop.shapes.reach import Index, Reach, Wanted
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import joined_triples, role_values, roles_on


class MetBlankNode(Exception):
    """A query cannot ask about one."""


class ShaclData:
    def __init__(self, graph: Graph, reach: Reach) -> None:
        self._graph, self._reach = graph, reach

    def __call__(self, nodes: Collection[str], wanted: Wanted) -> list[Fact]:
        if any(node[0] == "_" for node in nodes):
            raise MetBlankNode
        found = []
        for side in Side:
            listed = [role for role in (*wanted.roles, *wanted.targets) if role.side is side]
            entities = sorted(node for node in nodes if side or node[0] == "<")
            if not entities or not (listed or (wanted.is_outgoing and not side)):
                continue
            rows = roles_on(self._graph, strings(entities), side).select("key", "relation").rows()
            held = [(entities[key], Role(relation, side)) for key, relation in rows]
            # A role that only makes its holder a target needs one triple, not all that a hub has.
            if not self._reach.is_closed or side:
                found += [
                    role.fact(entity, OWN.someone)
                    for entity, role in held
                    if role in wanted.targets and role not in wanted
                ]
            asked = [(entity, *role) for entity, role in held if role in wanted]
            schema = {"entity": pl.String, "relation": pl.String, "side": pl.Int64}
            found += self._as_written(role_values(self._graph, pl.DataFrame(asked, schema, orient="row")))
        return found

    @cached_property
    def everything(self) -> list[Fact]:
        return self._as_written(joined_triples(self._graph, self._reach.relations))

    @cached_property
    def in_memory(self) -> Index:
        return Index(self.everything)

    def _as_written(self, triples: pl.DataFrame) -> list[Fact]:
        return list(map(Fact._make, self._graph.as_written(triples.select(TRIPLE)).rows()))
