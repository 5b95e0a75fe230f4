"""Statistics of a graph, by a few aggregate queries."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.errors import StoreError
from kgpop.shapes.columns import positions
from kgpop.shapes.roles import Side
from kgpop.shapes.statistics import MOST_VALUES, Statistics, tally
from kgpop.shapes.vocabulary import is_bookkeeping
from kgpop.sparql.census import Census
from kgpop.sparql.graph import Graph, TooLarge
from kgpop.sparql.sets import co_occurrence, numbered_relations

MOST_RELATIONS = 4_000
# A grouped query holds all of its groups in memory, so this bounds the triples that one of them groups.
GROUPED_TRIPLES = 1_000_000
# A census of fewer triples takes longer than one grouping by entity.
CENSUS_FROM = 100_000


def predicate_sizes(graph: Graph) -> dict[str, int]:
    """Triples by predicate, for all that the graph has."""
    try:
        return dict(graph.answer("relations").sort("relation").select("relation", "n").rows())
    except TooLarge:
        return relation_sizes(graph, graph.select("relations", options=["names"])["relation"].to_list())


def stating_facts(sizes: dict[str, int]) -> dict[str, int]:
    return {name: n for name, n in sizes.items() if not is_bookkeeping(name)}


def relation_sizes(graph: Graph, relations: Collection[str] | None = None) -> dict[str, int]:
    """Triples by relation: for the given ones that the graph has, or for all that state facts."""
    if relations is None:
        return stating_facts(predicate_sizes(graph))
    names = sorted(relations)
    rows = graph.select("relation_sizes", pl.Series("relation", names, pl.String).to_frame())
    return {names[key]: n for key, n in rows.select("key", "n").sort("key").iter_rows() if n}


def largest(sizes: dict[str, int], first: Collection[str] = ()) -> dict[str, int]:
    """As many relations as can be mined together: those of `first`, then the largest."""
    ranked = sorted(sizes, key=lambda name: (name not in first, -sizes[name], name))
    return {name: sizes[name] for name in sorted(ranked[:MOST_RELATIONS])}


def mine_statistics(graph: Graph, sizes: dict[str, int]) -> tuple[Statistics, Census | None]:
    """With the census that they come from, unless the graph is small or does the grouping in its own memory."""
    relations, roles, is_large = list(sizes), 2 * len(sizes), sum(sizes.values()) > GROUPED_TRIPLES
    no_pairs = tally([], [], 0, (0, roles))
    counted = nothing = Statistics.from_profiles(relations, no_pairs, no_pairs)
    if not relations:
        return nothing, None
    values = numbered_relations(relations).with_columns(batch=np.cumsum(list(sizes.values())) // GROUPED_TRIPLES)
    pairs = partial(_sampled_pairs if is_large else _shared_pairs, values=values, roles=roles)
    if graph.is_remote or sum(sizes.values()) < CENSUS_FROM:
        return _grouped(graph, values, pairs), None
    with ThreadPoolExecutor(1) as pool:
        shared_pairs, census = pool.submit(pairs, graph), Census().completed(graph, sizes)
    for profiles in census.profiles(relations):
        counted = counted.revised(nothing, Statistics.from_profiles(relations, profiles, no_pairs))
    return replace(counted, shared_pairs=shared_pairs.result()), census


def _grouped(graph: Graph, values: pl.DataFrame, pairs: Callable[[Graph], csr_array]) -> Statistics:
    """The graph itself finds the set of roles of each entity."""
    relations, roles = values["relation"].to_list(), 2 * len(values)
    histogram = partial(_cardinality, roles=roles)
    jobs: list[Callable[[Graph], csr_array]] = [
        partial(co_occurrence, query="role_sets", values=values, roles=roles),
        pairs,
        *(partial(histogram, values=part, side=Side.SUBJECT) for part in values.partition_by("batch")),
    ]
    both, shared_pairs, *histograms = graph.run(jobs)
    overlap, on_literals = both[:roles, :roles], both.diagonal()[roles + 1 : -1]

    # Telling literals apart costs a look-up for each, so only relations with both kinds of object pay it.
    values = values.with_columns(mixed=on_literals[1::2] > 0).filter(overlap.diagonal()[1::2] > 0)
    histograms += graph.run(
        partial(histogram, values=part, side=Side.OBJECT, is_mixed=part["mixed"][0])
        for part in values.partition_by("batch", "mixed")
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


def _cardinality(graph: Graph, values: pl.DataFrame, roles: int, side: Side, is_mixed: bool = False) -> csr_array:
    rows = graph.select("cardinality", values, [side.name.lower(), *["without_literals"] * is_mixed])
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
