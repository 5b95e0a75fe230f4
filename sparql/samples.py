"""The triples of some relations, or of a share of their subjects, in requests that a server answers whole."""

import math
from functools import partial
from hashlib import md5
from itertools import pairwise

import numpy as np
import polars as pl

from kgpop.shapes.statistics import Statistics
from kgpop.shapes.terms import TRIPLE, by_relation, frame
from kgpop.shapes.vocabulary import TYPES, is_bookkeeping
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes
from kgpop.threads import THREADS

_SAMPLED_TRIPLES, _FEWEST_SAMPLED = 500_000, 1_000
# Below this no server's row cap is in the way.
_FEW_ROWS = 1_000


def sample_triples(graph: Graph, statistics: Statistics, relations: list[str]) -> dict[str, pl.DataFrame]:
    """All triples of each relation or, in a large graph, those of a share of the subjects. None is a blank node."""
    kept, samples = graph.shelf.get([f"sample {name}" for name in relations]), {}
    for item, (table, written) in kept.items():
        name = item.removeprefix("sample ")
        samples[name] = (
            pl.concat([table, in_sample(statistics, written.filter(predicate=name))]) if len(written) else table
        )
    if missing := [name for name in relations if name not in samples]:
        found = by_relation(_fetch(graph, statistics, missing))
        samples |= {name: found.get(name, frame([])) for name in missing}
        graph.shelf.put({f"sample {name}": samples[name] for name in missing})
    return samples


def in_sample(statistics: Statistics, triples: pl.DataFrame) -> pl.DataFrame:
    """Those that a sample of their relation would have. All classes count, as their share is not known here."""
    bounds = {name: _bound(1 if name in TYPES else _share(statistics, name)) for name in set(triples["predicate"])}
    is_sampled = [
        md5(subject[1:-1].encode(), usedforsecurity=False).hexdigest() < bounds[name]
        for subject, name in zip(triples["subject"], triples["predicate"], strict=True)
    ]
    return triples.select(TRIPLE).filter(pl.Series(is_sampled, dtype=pl.Boolean))


def _share(statistics: Statistics, relation: str) -> float:
    share = _SAMPLED_TRIPLES / max(statistics.triples, 1)
    return float(min(max(share, _FEWEST_SAMPLED / max(statistics.facts_of(relation), 1)), 1))


def _bound(share: float) -> str:
    return f"{int(share * 16**8):08x}" if share < 1 else "g"


def _fetch(graph: Graph, statistics: Statistics, relations: list[str]) -> pl.DataFrame:
    sizes = {name: max(statistics.facts_of(name), 1) for name in relations if not is_bookkeeping(name)}
    shares = {name: _share(statistics, name) for name in sizes}
    for name, size in relation_sizes(graph, {*relations} & {*TYPES}).items():
        sizes[name], shares[name] = size, min(_SAMPLED_TRIPLES / size, 1)

    # Paging makes a server sort the whole answer for each page, so a capped one gets smaller questions instead.
    total = sum(sizes.values())
    most_rows = 0.7 * cap if total > _FEW_ROWS and (cap := graph.row_cap) else math.inf
    whole = [name for name in sizes if shares[name] == 1 and sizes[name] <= most_rows]
    batch = np.cumsum([sizes[name] for name in whole]) // min(most_rows / 2, total / THREADS + _FEW_ROWS)
    jobs = [partial(_whole, relations=np.array(whole)[batch == one].tolist()) for one in np.unique(batch)]
    for name in sorted(sizes.keys() - set(whole)):
        bounds = np.linspace(0, shares[name], int(sizes[name] * shares[name] / most_rows) + 2).tolist()
        jobs += (partial(_hashed, relation=name, low=low, high=high) for low, high in pairwise(bounds))
    return pl.concat([frame([]), *graph.run(jobs)])


def _whole(graph: Graph, relations: list[str]) -> pl.DataFrame:
    return relation_triples(graph, relations).filter(pl.col("subject").str.starts_with("<"))


def _hashed(graph: Graph, relation: str, low: float, high: float) -> pl.DataFrame:
    bounds = (f'"{_bound(share)}"' for share in (low, high))
    rows = graph.select("sampled_triples", frame([(relation, *bounds)], ("predicate", "low", "high")))
    return rows.select("subject", predicate=pl.lit(relation), object="object")
