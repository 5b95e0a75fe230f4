"""Fetch the links between a small graph's entities."""

from functools import partial

import polars as pl

from kgpop.shapes.statistics import Statistics
from kgpop.shapes.vocabulary import TYPES
from kgpop.shapes.web import Web
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes
from kgpop.sparql.runs.claims import without_claimed

MOST_FACTS = 200_000


def fetch_web(graph: Graph, statistics: Statistics) -> Web | None:
    """Without what kgpop has written, which must not vouch for its like."""
    if statistics.triples > MOST_FACTS:
        return None
    links = graph.shelf.kept("links", partial(_links, graph, statistics)).table
    return Web(links) if len(links) else None


def _links(graph: Graph, statistics: Statistics) -> pl.DataFrame:
    types = list(TYPES) * (statistics.triples + sum(relation_sizes(graph, TYPES).values()) <= 2 * MOST_FACTS)
    linking = [name for name, objects in zip(statistics.relations, statistics.sizes[1::2], strict=True) if objects]
    triples = relation_triples(graph, sorted({*linking, *types}))
    return without_claimed(graph, triples.filter(pl.all_horizontal(pl.col("subject", "object").str.starts_with("<"))))
