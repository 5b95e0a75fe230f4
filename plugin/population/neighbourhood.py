"""Fetch what the graph says about the candidates' entities, and no more."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgpop.arrays import find, marked, numbered
from kgpop.population.encoding import Encoding
from kgpop.scoring.inputs import Neighbourhood
from kgpop.shapes.statistics import tally
from kgpop.shapes.terms import TRIPLE, positions
from kgpop.shapes.vocabulary import TYPES
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import entity_roles, role_values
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
    nodes, roles = len(encoding.nodes), 2 * len(encoding.relations)
    rows = entity_roles(graph, encoding.nodes[: encoding.entities])
    entity, relation = rows["key"].to_numpy(), encoding.relation_numbers(rows["relation"])
    wanted = relation >= 0
    role = 2 * relation + rows["side"].to_numpy()
    values = tally(entity[wanted], role[wanted], rows["n"].to_numpy()[wanted], (nodes, roles))

    ends = np.stack([candidates.subject, candidates.object])
    ends = np.hstack([ends, ends[::-1]])
    first, second = ends[:, numbered(*ends)[1]]
    pairs = first * nodes + second
    # Only a subject of something can be linked to an object of something.
    is_subject, is_object = (marked(entity[wanted & (role % 2 == side)], nodes) for side in (0, 1))
    asked = np.flatnonzero(is_subject[first] & (is_object[second] | (second >= encoding.entities)))
    question = {
        "key": asked,
        "entity": encoding.nodes.gather(first[asked]),
        "value": encoding.nodes.gather(second[asked]),
    }
    found = graph.select("pair_relations", pl.DataFrame(question))
    linked = encoding.relation_numbers(found["relation"])
    pair, linked = found["key"].to_numpy()[linked >= 0], linked[linked >= 0]
    reverse = find(second[pair] * nodes + first[pair], pairs)
    links = tally(np.append(pair, reverse), np.append(2 * linked, 2 * linked + 1), 1, (len(pairs), roles))

    typed = rows.filter(pl.col("relation").is_in(TYPES), side=0)
    types = role_values(graph, typed.with_columns(entity=encoding.nodes.gather(typed["key"])))
    known = Neighbourhood(values, tally([], [], 1, (nodes, 0)), pairs, links).holds(candidates)
    own = _own_facts(graph, encoding, candidates[known])
    types = types.filter(pl.col("object").str.starts_with("<")).join(
        encoding.decode(own), on=TRIPLE, how="anti"
    )
    names = types["object"].unique().sort()
    classes = tally(
        encoding.node_numbers(types["subject"]), positions(types["object"], names), 1, (nodes, len(names))
    )
    facts = Neighbourhood(values, classes, pairs, links)
    return Surroundings(facts, facts.without(own), names, sorted(typed["relation"].unique()))


def _own_facts(graph: Graph, encoding: Encoding, known: Triples) -> Triples:
    # A default graph can be the union of all graphs, so then every run counts.
    runs = [run for run in list_runs(graph) if run.graph in graph.scope or None in graph.scope]
    return known[written_by(graph, runs, reifiers(encoding.decode(known)))] if runs else known[np.arange(0)]
