"""The triples of some relations, or of a share of their subjects, in requests that a server answers whole."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from kgpop.shapes.statistics import Statistics
from kgpop.shapes.terms import frame
from kgpop.shapes.vocabulary import TYPES, is_bookkeeping
from kgpop.sparql.graph import THREADS, Graph, in_parallel
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes

_SAMPLED_TRIPLES, _FEWEST_SAMPLED = 500_000, 1_000
# Below this no server's row cap is in the way.
_FEW_ROWS = 1_000


def sample_triples(graph: Graph, statistics: Statistics, relations: list[str]) -> pl.DataFrame:
    """All triples of the relations or, in a large graph, those of a share of the subjects. None is a blank node."""
    share = _SAMPLED_TRIPLES / max(statistics.facts[::2].sum(), 1)
    sizes = {name: max(statistics.facts_of(name), 1) for name in relations if not is_bookkeeping(name)}
    shares = {name: min(max(share, _FEWEST_SAMPLED / size), 1) for name, size in sizes.items()}
    for name, size in relation_sizes(graph, {*relations} & {*TYPES}).items():
        sizes[name], shares[name] = size, min(_SAMPLED_TRIPLES / size, 1)

    # Paging makes a server sort the whole answer for each page, so a capped one gets smaller questions instead.
    total = sum(sizes.values())
    most_rows = 0.7 * cap if total > _FEW_ROWS and (cap := graph.row_cap) else math.inf
    whole = [name for name in sizes if shares[name] == 1 and sizes[name] <= most_rows]
    batch = np.cumsum([sizes[name] for name in whole]) // min(most_rows / 2, total / THREADS + _FEW_ROWS)
    jobs = [partial(_whole, graph, [*np.array(whole)[batch == one].tolist()]) for one in np.unique(batch)]
    for name in sorted(sizes.keys() - set(whole)):
        bounds = np.linspace(0, shares[name], int(sizes[name] * shares[name] / most_rows) + 2).tolist()
        jobs += (partial(_hashed, graph, name, *part) for part in pairwise(bounds))
    return pl.concat([frame([]), *in_parallel(lambda job: job(), jobs)])


def _whole(graph: Graph, relations: list[str]) -> pl.DataFrame:
    return relation_triples(graph, relations).filter(pl.col("subject").str.starts_with("<"))


def _hashed(graph: Graph, relation: str, low: float, high: float) -> pl.DataFrame:
    bounds = (f'"{int(share * 16**8):08x}"' if share < 1 else '"g"' for share in (low, high))
    rows = graph.select("sampled_triples", frame([(relation, *bounds)], ("predicate", "low", "high")))
    return rows.select("subject", predicate=pl.lit(relation), object="object")
