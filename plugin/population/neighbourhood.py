"""Fetch what the graph says about the candidates' entities, and no more."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kgpop.arrays import Ints, find, numbered
from kgpop.population.encoding import Encoding
from kgpop.scoring.inputs import Neighbourhood
from kgpop.shapes.statistics import tally
from kgpop.shapes.terms import TRIPLE, positions
from kgpop.shapes.vocabulary import TYPES
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import entity_roles, held, role_values
from kgpop.sparql.runs import list_runs, reifiers, written_by
from kgpop.triples import Triples


@dataclass(frozen=True)
class Surroundings:
    facts: Neighbourhood
    """The graph as it is: what a new triple must agree with."""
    evidence: Neighbourhood
    """The graph without the candidates that kgpop itself wrote, which must not vouch for themselves."""
    class_names: pl.Series
    typing: list[str]
    """The relations by which the graph gives these entities their classes."""


def fetch_surroundings(graph: Graph, encoding: Encoding, candidates: Triples) -> Surroundings:
    nodes = len(encoding.nodes)
    rows = entity_roles(graph, encoding.nodes[: encoding.entities])
    relation = encoding.relation_numbers(rows["relation"])
    counted, role = rows.filter(relation >= 0), (2 * relation + rows["side"].to_numpy())[relation >= 0]
    values = tally(counted["key"], role, counted["n"], (nodes, 2 * len(encoding.relations)))
    untyped = Neighbourhood(values, tally([], [], 1, (nodes, 0)), *_links(graph, encoding, candidates, values))
    own = _own_facts(graph, encoding, candidates[untyped.holds(candidates)])

    typed = rows.filter(pl.col("relation").is_in(TYPES), side=0)
    types = role_values(graph, typed.with_columns(entity=encoding.nodes.gather(typed["key"])))
    types = types.filter(pl.col("object").str.starts_with("<")).join(encoding.decode(own), on=TRIPLE, how="anti")
    names = types["object"].unique().sort()
    classes = tally(encoding.node_numbers(types["subject"]), positions(types["object"], names), 1, (nodes, len(names)))
    facts = replace(untyped, classes=classes)
    return Surroundings(facts, facts.without(own), names, sorted(typed["relation"].unique()))


def _links(graph: Graph, encoding: Encoding, candidates: Triples, values: csr_array) -> tuple[Ints, csr_array]:
    """The `pairs` and `links` of a Neighbourhood. To a literal, only the candidates' own relations are sought."""
    nodes, roles = values.shape
    ends = np.stack([candidates.subject, candidates.object])
    ends = np.hstack([ends, ends[::-1]])
    first, second = ends[:, numbered(*ends)[1]]
    pairs = first * nodes + second
    # Only a subject of something can be linked to an object of something.
    is_subject, is_object = (values[:, side::2].sum(1) > 0 for side in (0, 1))
    asked = np.flatnonzero(is_subject[first] & is_object[second])
    question = {
        "key": asked,
        "entity": encoding.nodes.gather(first[asked]),
        "value": encoding.nodes.gather(second[asked]),
    }
    found = graph.select("pair_relations", pl.DataFrame(question))
    relation = encoding.relation_numbers(found["relation"])

    valued = candidates[(candidates.object >= encoding.entities) & is_subject[candidates.subject]]
    valued = valued[held(graph, encoding.decode(valued))]
    pair = np.append(found["key"].to_numpy()[relation >= 0], find(valued.subject * nodes + valued.object, pairs))
    role = 2 * np.append(relation[relation >= 0], valued.relation)
    reverse = find(second[pair] * nodes + first[pair], pairs)
    return pairs, tally(np.append(pair, reverse), np.append(role, role + 1), 1, (len(pairs), roles))


def _own_facts(graph: Graph, encoding: Encoding, known: Triples) -> Triples:
    # A default graph can be the union of all graphs, so then every run counts.
    runs = [run for run in list_runs(graph) if run.graph in graph.scope or None in graph.scope]
    return known[written_by(graph, runs, reifiers(encoding.decode(known)))] if runs else known[np.arange(0)]
