"""The roles of all entities of a local store, counted a few roles at a time.

One query for all would hold every entity in the store's memory. Here each role of an entity takes 14 bytes.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.shapes.columns import positions, strings
from kgpop.shapes.roles import Role, Side
from kgpop.shapes.statistics import tally
from kgpop.shapes.terms import frame
from kgpop.shapes.vocabulary import OWN
from kgpop.sparql.embedded import EmbeddedGraph
from kgpop.sparql.graph import Graph

TRIPLES_AT_ONCE = 500_000
_ROLES_AT_ONCE = 500_000
_SCHEMA = pl.Schema({"entity": pl.UInt64, "role": pl.UInt16, "n": pl.UInt32})
_MOST_ROLES = 10_000


@dataclass(frozen=True)
class _Part:
    roles: pl.DataFrame
    """Each `relation` and `side`."""
    rows: pl.DataFrame
    """In order of the `entity`'s hash: one of those as its `role`, and its number `n` of values there."""
    encoded: pl.Series


@dataclass(frozen=True)
class Census:
    parts: Sequence[_Part] = ()

    def completed(self, graph: Graph, sizes: Mapping[str, int]) -> "Census":
        """With those of the relations that it lacks."""
        counted = {name for part in self.parts for name in part.roles["relation"]}
        missing = {name: size for name, size in sizes.items() if name not in counted}
        jobs = (
            partial(_count, roles=roles, is_huge=missing[roles[0].relation] > TRIPLES_AT_ONCE)
            for roles in _batches(_by_company(graph, missing), missing)
        )
        return Census([*self.parts, *graph.run(jobs)])

    def profiles(self, relations: Sequence[str]) -> Iterator[csr_array]:
        """[entity, role] for some entities at a time."""
        names = strings(relations)
        roles = [2 * positions(part.roles["relation"], names) + part.roles["side"].to_numpy() for part in self.parts]
        pieces = sum(len(part.rows) for part in self.parts) // _ROLES_AT_ONCE + 1
        starts = np.arange(pieces, dtype=np.uint64) * np.uint64((2**64 - 1) // pieces)
        cuts = [np.append(part.rows["entity"].to_numpy().searchsorted(starts), len(part.rows)) for part in self.parts]
        for n in range(pieces):
            some = [part.rows[cut[n] : cut[n + 1]] for part, cut in zip(self.parts, cuts, strict=True)]
            role = np.concatenate([own[rows["role"].to_numpy()] for own, rows in zip(roles, some, strict=True)])
            rows = pl.concat(some).filter(role >= 0)
            entities, entity = np.unique(rows["entity"].to_numpy(), return_inverse=True)
            yield tally(entity, role[role >= 0], rows["n"], (len(entities), 2 * len(relations)))

    def roles(self, entities: pl.Series) -> pl.DataFrame:
        """As `lookups.entity_roles` has them."""
        asked = entities.hash().to_frame("entity").with_row_index("key").sort("entity")
        found = ((part.roles, part.rows.join(asked, on="entity")) for part in self.parts)
        return pl.concat(rows.select("key", "n").cast(pl.Int64).hstack(roles[rows["role"]]) for roles, rows in found)

    def held(self, entities: list[str]) -> set[str]:
        return {entities[key] for key in self.roles(strings(entities))["key"].unique()}

    @property
    def encoded(self) -> pl.Series:
        """The IRIs that have a percent-escape beyond ASCII."""
        return pl.concat([strings([], "entity"), *(part.encoded for part in self.parts)]).unique()


def _by_company(graph: Graph, sizes: Mapping[str, int]) -> list[Role]:
    """Spelling an entity is the slow part, and takes place once for each batch. So like roles go side by side."""
    relations, company = sorted(sizes, key=lambda name: (-sizes[name], name)), defaultdict(list)
    rank = {name: n for n, name in enumerate(relations)}
    for side in Side:
        rows = graph.select("role_company", frame(zip(relations), ("relation",)), [side.name.lower()])
        for key, other in rows.select("key", "other").iter_rows():
            company[Role(relations[key], side)].append(rank.get(other, len(rank)))
    roles = [Role(name, side) for name in relations for side in Side]
    return sorted(roles, key=lambda role: sorted(company[role]))


def _batches(roles: list[Role], sizes: Mapping[str, int]) -> list[list[Role]]:
    """Those of huge relations come first, and each on its own."""
    huge = [[role] for role in roles if sizes[role.relation] > TRIPLES_AT_ONCE]
    batches, room = list[list[Role]](), 0
    for role in roles:
        if (size := sizes[role.relation]) <= TRIPLES_AT_ONCE:
            if size > room or len(batches[-1]) == _MOST_ROLES:
                batches.append([])
                room = TRIPLES_AT_ONCE
            batches[-1].append(role)
            room -= size
    return huge + batches


def _count(graph: Graph, roles: list[Role], is_huge: bool) -> _Part:
    assert isinstance(graph, EmbeddedGraph)
    table = pl.DataFrame({"relation": [role.relation for role in roles], "side": [int(role.side) for role in roles]})
    if is_huge:
        query = graph.render("role_holders", table, [roles[0].side.name.lower()])
    else:
        forward, backward = (pl.when(side=int(side)).then("relation").otherwise(pl.lit(OWN.nothing)) for side in Side)
        values = table.select(forward=forward, backward=backward, role=pl.format('"{}"', pl.int_range(pl.len())))
        query = graph.render("role_lists", values, ())
    with TemporaryFile() if is_huge else nullcontext() as file:
        answer = graph.scan(query, file).filter(pl.col("entity").str.contains("^[<_]"))
        encoded = answer.select("entity").filter(pl.col("entity").str.contains("^<[^<].*%[89A-F]")).unique()
        hashed = answer.with_columns(pl.exclude("roles").hash())
        if is_huge:
            held = (hashed.unique() if len(graph.scope) > 1 else hashed).with_columns(role=0)
        else:
            listed = pl.col("roles").str.strip_chars('"').str.split(" ").cast(pl.List(pl.UInt16))
            held = hashed.select("entity", role=listed).explode("role")
        rows, with_escapes = pl.collect_all([held.group_by("entity", "role").agg(n=pl.len()).cast(_SCHEMA), encoded])
    return _Part(table, rows.sort("entity").rechunk(), with_escapes.to_series())
