"""A graph's facts in memory, each as if it were a candidate."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from kgpop.shapes.arrays import find
from kgpop.shapes.columns import distinct, positions
from kgpop.shapes.neighbourhood import Holding, Lookup, Neighbourhood
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.statistics import tally
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import OWL, RDFS, TYPES
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import joined_triples

_BACKGROUND = (*TYPES, RDFS.subClassOf, OWL.sameAs, OWL.differentFrom)


@dataclass(frozen=True)
class WholeGraph:
    triples: Triples
    """Of the chosen relations, in sorted order. Classes and aliases are only in the `facts`."""
    facts: Neighbourhood

    @classmethod
    def fetch(cls, graph: Graph, relations: Collection[str], parents: Mapping[str, set[str]]) -> "WholeGraph":
        rows = joined_triples(graph, sorted({*relations, *_BACKGROUND}))
        stated = rows.filter(~pl.col("predicate").is_in(_BACKGROUND))
        numbering = Numbering.of(pl.concat([stated["subject"], stated["object"]]), set(relations) - set(_BACKGROUND))
        triples, (nodes, roles) = (
            numbering.encode(stated).distinct()[0],
            (len(numbering.nodes), 2 * len(numbering.relations)),
        )

        types = rows.filter(pl.col("predicate").is_in(TYPES), pl.col("object").str.starts_with("<"))
        member, names = numbering.node_numbers(types["subject"]), distinct(types["object"])
        classes = tally(member[member >= 0], positions(types["object"], names)[member >= 0], 1, (nodes, len(names)))

        codes = np.append(triples.subject * nodes + triples.object, triples.object * nodes + triples.subject)
        pairs = triples.pairs(nodes)
        links = tally(
            find(codes, pairs), np.append(2 * triples.relation, 2 * triples.relation + 1), 1, (len(pairs), roles)
        )
        values = triples.counts((nodes, roles))
        return cls(triples, Neighbourhood(numbering, values, classes, names, pairs, links, _lookup(rows), parents))


def _lookup(rows: pl.DataFrame) -> Lookup:
    @cache
    def values_in(role: Role) -> dict[str, list[str]]:
        ends = ("object", "subject") if role.side is Side.OBJECT else ("subject", "object")
        values = defaultdict(list)
        for entity, value in rows.filter(predicate=role.relation).select(ends).sort(ends[1]).rows():
            values[entity].append(value)
        return values

    def lookup(asked: Sequence[Holding]) -> list[list[str]]:
        return [values_in(role).get(entity, []) for entity, role in asked]

    return lookup
