"""How often two roles occur together, from the sets of roles that a query finds."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from kgpop.errors import StoreError
from kgpop.sparql.graph import Graph, TooLarge

_SETS_AT_ONCE = 200_000


def numbered_relations(relations: Sequence[str]) -> pl.DataFrame:
    """Each relation with the numbers of its two roles, as strings for GROUP_CONCAT."""
    role = 2 * pl.col("key")
    values = pl.DataFrame({"relation": relations}).with_row_index("key")
    return values.with_columns(forward=pl.format('"{}"', role), backward=pl.format('"{}"', role + 1))


def co_occurrence(graph: Graph, query: str, values: pl.DataFrame, roles: int) -> csr_array:
    """[a, b]: the sets that hold both roles.

    One more role, numbered `roles`, is in every set. The sets of literals count apart, in a second block
    of the same size.
    """
    try:
        rows = graph.answer(query, values, within=None if "embedded" in graph.dialect else "counted_sets")
        parts = (_count(part, roles) for part in rows.iter_slices(_SETS_AT_ONCE))
        return sum(parts, csr_array((2 * roles + 2, 2 * roles + 2), dtype=np.int64))
    except pl.exceptions.InvalidOperationError:
        raise StoreError(f"{graph.name} garbled its answer to the query {query}.rq") from None
    except TooLarge as error:
        if len(values) <= 2:
            raise StoreError(f"{error}, and the query {query}.rq cannot be split any further") from None
    # Any two relations meet in some pair of quarters, and there their count is whole.
    quarters = list(values.iter_slices(-(-len(values) // 4)))
    counts = reduce(
        csr_array.maximum, (co_occurrence(graph, query, pl.concat(two), roles) for two in combinations(quarters, 2))
    )
    if query == "role_sets" and 2 * len(values) == roles:
        # This one count does not follow from the parts. No overlap rests on it, so if the server cannot
        # give it, that of the largest part stands in.
        with suppress(TooLarge):
            counts[roles, roles] = graph.answer("entity_count", values).item()
    return counts


def _count(rows: pl.DataFrame, roles: int) -> csr_array:
    sets = rows.with_columns(pl.col("roles").str.strip_chars('"').str.split(",")).explode("roles").drop_nulls()
    members = (sets["roles"] + f" {roles}").str.split(" ").cast(pl.List(pl.UInt16))
    lengths = members.list.len().cast(pl.Int64).to_numpy()
    numbers = members.explode().drop_nulls().to_numpy() + np.repeat(sets["literal"].to_numpy() * (roles + 1), lengths)
    held = csr_array(
        (np.ones(len(numbers), dtype=np.int64), numbers, np.append(0, lengths.cumsum())),
        shape=(len(sets), 2 * roles + 2),
    )
    held.sum_duplicates()
    held.data[:] = 1
    counts = sets["n"].to_numpy() if "n" in sets.columns else np.ones(len(sets), dtype=np.int64)
    return (held.T @ (diags_array(counts, dtype=np.int64) @ held)).tocsr()
