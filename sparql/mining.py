"""Statistics of a graph, by a few aggregate queries."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.errors import StoreError
from kgpop.shapes.columns import positions
from kgpop.shapes.roles import Side
from kgpop.shapes.statistics import MOST_VALUES, Statistics, tally
from kgpop.shapes.vocabulary import is_bookkeeping
from kgpop.sparql.graph import Graph, TooLarge, in_parallel
from kgpop.sparql.sets import co_occurrence, numbered_relations

MOST_RELATIONS = 4_000
# A grouped query holds all of its groups in memory, so this bounds the triples that one of them groups.
GROUPED_TRIPLES = 1_000_000


def relation_sizes(graph: Graph, relations: Collection[str] | None = None) -> dict[str, int]:
    """Triples by relation: for the given ones that the graph has, or for all that state facts."""
    if relations is None:
        try:
            counted = graph.answer("relations").sort("relation")
            return {name: n for name, n in counted.select("relation", "n").rows() if not is_bookkeeping(name)}
        except TooLarge:
            relations = [
                name for name in graph.select("relations", options=["names"])["relation"] if not is_bookkeeping(name)
            ]
    names = sorted(relations)
    rows = graph.select("relation_sizes", pl.Series("relation", names, pl.String).to_frame())
    return {names[key]: n for key, n in rows.select("key", "n").sort("key").iter_rows() if n}


def largest(sizes: dict[str, int], first: Collection[str] = ()) -> dict[str, int]:
    """As many relations as can be mined together: those of `first`, then the largest."""
    ranked = sorted(sizes, key=lambda name: (name not in first, -sizes[name], name))
    return {name: sizes[name] for name in sorted(ranked[:MOST_RELATIONS])}


def mine_statistics(graph: Graph, sizes: dict[str, int]) -> Statistics:
    relations, triples = list(sizes), np.array(list(sizes.values()))
    roles = 2 * len(relations)
    if not relations:
        return Statistics.from_profiles(relations, tally([], [], 0, (0, 0)), tally([], [], 0, (0, 0)))
    values = numbered_relations(relations).with_columns(batch=triples.cumsum() // GROUPED_TRIPLES)
    pairs = _sampled_pairs if triples.sum() > GROUPED_TRIPLES else _shared_pairs
    jobs: list[Callable[[], csr_array]] = [
        partial(co_occurrence, graph, "role_sets", values, roles),
        partial(pairs, graph, values, roles),
        *(partial(_cardinality, graph, part, roles, Side.SUBJECT) for part in values.partition_by("batch")),
    ]
    both, shared_pairs, *histograms = in_parallel(lambda job: job(), jobs)
    overlap, on_literals = both[:roles, :roles], both.diagonal()[roles + 1 : -1]

    # Telling literals apart costs a look-up for each, so only relations with both kinds of object pay it.
    values = values.with_columns(mixed=on_literals[1::2] > 0).filter(overlap.diagonal()[1::2] > 0)
    histograms += in_parallel(
        lambda part: _cardinality(graph, part, roles, Side.OBJECT, *["without_literals"] * part["mixed"][0]),
        values.partition_by("batch", "mixed"),
    )
    statistics = Statistics(
        relations, int(both[roles, roles]), overlap, sum(histograms[1:], histograms[0]), shared_pairs
    )
    if not np.array_equal(statistics.sizes, statistics.with_at_most(MOST_VALUES)):
        raise StoreError(
            f"{graph.name} counted the same roles differently in two queries, so no clue can be trusted:"
            " it dropped part of an answer, or the graph changed meanwhile"
        )
    return statistics


def _cardinality(graph: Graph, values: pl.DataFrame, roles: int, side: Side, *options: str) -> csr_array:
    rows = graph.select("cardinality", values, [side.name.lower(), *options])
    return tally(2 * rows["key"] + int(side), rows["values"], rows["n"], (roles, MOST_VALUES))


def _shared_pairs(graph: Graph, values: pl.DataFrame, roles: int) -> csr_array:
    return co_occurrence(graph, "pair_sets", values, roles)[:roles:2, :roles]


def _sampled_pairs(graph: Graph, values: pl.DataFrame, roles: int) -> csr_array:
    rows = pl.concat(
        graph.select("sampled_pairs", options=[way]).with_columns(side=side)
        for side, way in enumerate(("forward", "backward"))
    )
    first, other = (positions(rows[name], values["relation"]) for name in ("first", "relation"))
    rows = rows.with_columns(row=first, column=2 * other + rows["side"]).filter((first >= 0) & (other >= 0))
    return tally(rows["row"], rows["column"], rows["n"], (roles // 2, roles))
