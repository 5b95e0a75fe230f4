"""Statistics and ontology from a graph, by a few aggregate queries."""

from collections.abc import Callable, Collection, Sequence
from functools import partial, reduce
from itertools import combinations

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from kgpop.errors import StoreError
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.roles import Side
from kgpop.shapes.statistics import MOST_VALUES, Statistics, tally
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.vocabulary import OWL, is_bookkeeping
from kgpop.sparql.graph import Graph, TooLarge, in_parallel

MOST_RELATIONS = 4_000
# A grouped query holds all of its groups in memory, so this bounds the triples that one of them groups.
GROUPED_TRIPLES = 1_500_000


def relation_sizes(graph: Graph, relations: Collection[str] | None = None) -> dict[str, int]:
    """Triples by relation: for the given ones that the graph has, or for all that state facts."""
    if relations is None:
        relations = [name for name in graph.select("relations")["relation"] if not is_bookkeeping(name)]
    names = sorted(relations)
    rows = graph.select("relation_sizes", pl.Series("relation", names, pl.String).to_frame())
    return {names[key]: n for key, n in rows.select("key", "n").sort("key").iter_rows() if n}


def largest(sizes: dict[str, int], first: Collection[str] = ()) -> dict[str, int]:
    """As many relations as can be mined together: those of `first`, then the largest."""
    ranked = sorted(sizes, key=lambda name: (name not in first, -sizes[name], name))
    return {name: sizes[name] for name in sorted(ranked[:MOST_RELATIONS])}


def mine_statistics(graph: Graph, sizes: dict[str, int]) -> Statistics:
    relations = list(sizes)
    roles = 2 * len(relations)
    if not relations:
        return Statistics.from_profiles(relations, tally([], [], 0, (0, 0)), tally([], [], 0, (0, 0)))
    triples = np.array(list(sizes.values()))
    values = _numbered(relations).with_columns(batch=triples.cumsum() // GROUPED_TRIPLES)
    sample = ["sample"] if triples.sum() > GROUPED_TRIPLES else []
    jobs: list[Callable[[], csr_array]] = [
        partial(_co_occurrence, graph, "pair_sets", values, roles, sample),
        partial(_co_occurrence, graph, "role_sets", values, roles, []),
        *(
            partial(_cardinality, graph, part, roles, side)
            for part in values.partition_by("batch")
            for side in Side
        ),
    ]
    pairs, overlap, *histograms = in_parallel(lambda job: job(), jobs)
    cardinality = sum(histograms[1:], histograms[0])
    statistics = Statistics(
        relations, int(overlap[-1, -1]), overlap[:-1, :-1], cardinality, pairs[:-1:2, :-1]
    )
    if not np.array_equal(statistics.sizes, statistics.with_at_most(MOST_VALUES)):
        raise StoreError(
            f"{graph.name} counted the same roles differently in two queries, so no clue can be trusted:"
            " it dropped part of an answer, or the graph changed meanwhile"
        )
    return statistics


def role_overlap(graph: Graph, relations: Sequence[str]) -> csr_array:
    """[a, b]: the nodes that hold both roles, with literals counted as if they could."""
    return _co_occurrence(graph, "role_sets", _numbered(relations), 2 * len(relations), ["literals"])[
        :-1, :-1
    ]


def _numbered(relations: Sequence[str]) -> pl.DataFrame:
    role = 2 * pl.col("key")
    values = pl.DataFrame({"relation": relations}).with_row_index("key")
    return values.with_columns(forward=pl.format('"{}"', role), backward=pl.format('"{}"', role + 1))


def _cardinality(graph: Graph, values: pl.DataFrame, roles: int, side: Side) -> csr_array:
    rows = graph.select("cardinality", values, [side.name.lower()])
    return tally(2 * rows["key"] + int(side), rows["values"], rows["n"], (roles, MOST_VALUES))


def _co_occurrence(
    graph: Graph, query: str, values: pl.DataFrame, roles: int, options: Sequence[str]
) -> csr_array:
    """[a, b]: the sets that hold both roles. One more role, the last, is in every set."""
    try:
        return _count_sets(graph.answer(query, values, options), roles)
    except pl.exceptions.InvalidOperationError:
        raise StoreError(f"{graph.name} garbled its answer to the query {query}.rq") from None
    except TooLarge as error:
        if len(values) <= 2:
            raise StoreError(f"{error}, even for the query {query}.rq on two relations") from None
    # Any two relations meet in some pair of quarters, and there their count is whole.
    quarters = list(values.iter_slices(-(-len(values) // 4)))
    parts = (
        _co_occurrence(graph, query, pl.concat(two), roles, options) for two in combinations(quarters, 2)
    )
    counts = reduce(csr_array.maximum, parts)
    if query == "role_sets":
        counts[-1, -1] = _entities(graph, values)
    return counts


def _entities(graph: Graph, values: pl.DataFrame) -> int:
    """The one count that does not follow from the parts of a split query."""
    return int(graph.answer("entity_count", values).item())


def _count_sets(rows: pl.DataFrame, roles: int) -> csr_array:
    sets = rows.select("n", pl.col("sets").str.strip_chars('"').str.split(",")).explode("sets").drop_nulls()
    members = (sets["sets"] + f" {roles}").str.split(" ").cast(pl.List(pl.Int32))
    starts = np.append(0, members.list.len().cum_sum())
    numbers = members.explode().drop_nulls().to_numpy().copy()
    held = csr_array((np.ones(len(numbers), dtype=np.int64), numbers, starts), shape=(len(sets), roles + 1))
    held.sum_duplicates()
    held.data[:] = 1
    return (held.T @ (diags_array(sets["n"].to_numpy(), dtype=np.int64) @ held)).tocsr()


def mine_ontology(graph: Graph) -> Ontology:
    groups = graph.select("disjoint_groups").with_columns(predicate=pl.lit(OWL.members))
    return Ontology.from_axioms(
        pl.concat([graph.select("axioms").select(TRIPLE), groups.select(TRIPLE)]).rows()
    )
