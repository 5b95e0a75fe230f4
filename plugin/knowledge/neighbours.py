"""Look up what the graph says about a batch's nodes, and no more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kgpop.shapes.arrays import find, nothing
from kgpop.shapes.columns import distinct, matching, positions, strings, take, with_columns
from kgpop.shapes.literals import canonical
from kgpop.shapes.neighbourhood import Holding, Neighbourhood
from kgpop.shapes.numbering import Numbering
from kgpop.shapes.roles import Side
from kgpop.shapes.statistics import tally
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import TYPES
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held, role_values, roles_on

# Counting so many triples takes about as long as the rest of a look-up.
HUB_TRIPLES = 1_000
_MOST_REMEMBERED = 50_000


class Hubs:
    """The incoming roles of the entities that have many, which are slow to count."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._roles: dict[str, pl.DataFrame] = {}

    def forget(self, entities: pl.Series) -> None:
        for entity in self._roles.keys() & set(entities):
            del self._roles[entity]

    def roles(self, entities: pl.Series) -> pl.DataFrame:
        return pl.concat([roles_on(self._graph, entities, Side.SUBJECT), self._incoming(entities)])

    def _incoming(self, entities: pl.Series) -> pl.DataFrame:
        is_kept = np.array([entity in self._roles for entity in entities.to_list()], dtype=bool)
        asked = np.flatnonzero(~is_kept)
        rows = roles_on(self._graph, take(entities, asked), Side.OBJECT)
        keys = asked[rows["key"].to_numpy()]
        rows = with_columns(rows, key=pl.Series(keys))
        for hub in np.flatnonzero(np.bincount(keys, rows["n"].to_numpy()) >= HUB_TRIPLES).tolist():
            self._roles[entities[hub]] = rows.filter(keys == hub)
        kept = (
            self._roles[entities[key]].with_columns(key=pl.lit(key, pl.Int64))
            for key in np.flatnonzero(is_kept).tolist()
        )
        return pl.concat([rows, *kept])


class _Lookup:
    """It remembers its answers, so it serves one batch. A query cannot ask about a blank node."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._values: dict[Holding, list[str]] = {}

    def __call__(self, asked: Sequence[Holding]) -> list[list[str]]:
        known = self._values = self._values if len(self._values) < _MOST_REMEMBERED else {}
        if missing := [one for one in dict.fromkeys(asked) if one not in known and one[0][0] == "<"]:
            entities, roles = zip(*missing, strict=True)
            relations, sides = zip(*roles, strict=True)
            question = {"entity": strings(entities), "relation": strings(relations), "side": np.array(sides)}
            rows, found = role_values(self._graph, pl.DataFrame(question)), [list[str]() for _ in missing]
            for key, *ends in zip(
                rows["key"].to_list(), canonical(rows["object"]).to_list(), rows["subject"].to_list(), strict=True
            ):
                found[key].append(ends[sides[key]])
            known.update(zip(missing, map(sorted, found), strict=True))
        return [known.get(one, []) for one in asked]


def fetch_profiles(
    graph: Graph,
    roles_of: Callable[[pl.Series], pl.DataFrame],
    nodes: pl.Series,
    classes: pl.Series,
    choose_relations: Callable[[set[str]], set[str]],
    parents: Mapping[str, set[str]],
) -> Neighbourhood:
    """The roles and classes of the nodes. The relations to number are chosen given those that the nodes have.

    `classes` are the ones that candidates may give.
    """
    numbering = Numbering.of(nodes)
    entities = numbering.nodes[: numbering.entities]
    rows = roles_of(entities)
    numbering = replace(numbering, relations=sorted(choose_relations(set(distinct(rows["relation"]).to_list()))))
    relation, shape = numbering.relation_numbers(rows["relation"]), (len(numbering.nodes), 2 * len(numbering.relations))
    key, side, count = (rows[name].to_numpy()[relation >= 0] for name in ("key", "side", "n"))
    values = tally(key, 2 * relation[relation >= 0] + side, count, shape)

    typed = np.flatnonzero((positions(rows["relation"], strings(list(TYPES))) >= 0) & (rows["side"].to_numpy() == 0))
    member = rows["key"].to_numpy()[typed]
    asked = {"entity": take(entities, member), "relation": take(rows["relation"], typed), "side": 0 * member}
    types = role_values(graph, pl.DataFrame(asked))
    is_class = np.flatnonzero(matching(types["object"], "^<"))
    member, had = member[types["key"].to_numpy()[is_class]], take(types["object"], is_class)
    names = distinct(pl.concat([had, classes]))
    members = tally(member, positions(had, names), 1, (shape[0], len(names)))
    return Neighbourhood(
        numbering, values, members, names, nothing(), tally([], [], 1, (0, shape[1])), _Lookup(graph), parents
    )


def with_links(
    graph: Graph, profiles: Neighbourhood, candidates: Triples, *, to_literals: bool = False
) -> Neighbourhood:
    """With the relations between each candidate's ends. To a literal, only their own are sought as a rule."""
    numbering, (nodes, roles) = profiles.numbering, profiles.values.shape
    pairs = candidates.pairs(nodes)
    first, second = np.divmod(pairs, nodes)
    # Only a subject of something can be linked to an object of something.
    is_subject, is_object = (profiles.values @ (np.arange(roles) % 2 == side) > 0 for side in Side)
    is_object[numbering.entities :] = to_literals
    asked = np.flatnonzero(is_subject[first] & is_object[second])
    question = {
        "key": asked,
        "entity": take(numbering.nodes, first[asked]),
        "value": take(numbering.nodes, second[asked]),
    }
    found = graph.select("pair_relations", pl.DataFrame(question))
    relation = numbering.relation_numbers(found["relation"])

    valued = candidates[(candidates.object >= numbering.entities) & is_subject[candidates.subject]].distinct()[0]
    valued = valued[held(graph, numbering.decode(valued)) if len(valued) and not to_literals else nothing()]
    pair = np.append(found["key"].to_numpy()[relation >= 0], find(valued.subject * nodes + valued.object, pairs))
    role = 2 * np.append(relation[relation >= 0], valued.relation)
    reverse = find(second[pair] * nodes + first[pair], pairs)
    links = tally(np.append(pair, reverse), np.append(role, role + 1), 1, (len(pairs), roles))
    return replace(profiles, pairs=pairs, links=links)
