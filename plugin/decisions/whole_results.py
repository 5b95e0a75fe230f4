"""SHACL's results on a whole graph."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import polars as pl

from kgpop.knowledge.whole import WholeGraph
from kgpop.shapes.external import run_pyshacl
from kgpop.shapes.kinds.groups import View
from kgpop.shapes.kinds.rules import Rule
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.reach import Reach, Wanted
from kgpop.shapes.report import RESULT
from kgpop.shapes.roles import Fact
from kgpop.shapes.shape_graph import ROLE_TARGETS
from kgpop.shapes.terms import frame
from kgpop.shapes.turtle import NO_PREFIXES, parse_turtle
from kgpop.shapes.vocabulary import RDFS, SH
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import joined_triples, relation_triples


def other_results(graph: Graph, shapes: pl.DataFrame) -> pl.DataFrame:
    """For the SHACL that is no clue."""
    if shapes.is_empty():
        return frame([], RESULT)
    data = graph.as_written(joined_triples(graph, Reach.of(shapes).relations))
    return run_pyshacl(shapes, data, values_only=graph.rewrites_literals)


def rule_results(graph: Graph, rules: Sequence[Rule]) -> pl.DataFrame:
    """kgpop finds the suspects, and pySHACL judges only those."""
    if not rules:
        return frame([], RESULT)
    parents = Ontology(relation_triples(graph, [RDFS.subClassOf]).rows()).parents
    whole = WholeGraph.fetch(graph, {name for rule in rules for name in rule.relations}, parents)
    view, texts, data, targets = View(whole.triples, whole.facts), dict[str, None](), set[Fact](), []
    for rule in rules:
        if foci := sorted(rule.targets_among(rule.suspects(view), view)):
            turtle = _turtle(rule)
            data |= Reach.of(_parsed(turtle)).around(foci, partial(_triples_at, whole.facts))
            texts |= dict.fromkeys(turtle)
            targets += [(rule.shape, SH.targetNode, node) for node in foci]
    if not texts:
        return frame([], RESULT)
    shapes = pl.concat(
        [_parsed(texts).filter(~pl.col("predicate").is_in([*ROLE_TARGETS, SH.targetClass])), frame(targets)]
    )
    results = run_pyshacl(shapes, graph.as_written(frame(data)), values_only=graph.rewrites_literals)
    return results.with_columns(message=pl.col("shape").replace({rule.shape: rule.words for rule in rules}))


def _turtle(rule: Rule) -> list[str]:
    return [*rule.definitions(NO_PREFIXES), rule.turtle(NO_PREFIXES)]


def _parsed(texts: Iterable[str]) -> pl.DataFrame:
    return parse_turtle(NO_PREFIXES.header() + "".join(texts))


def _triples_at(facts: Neighbourhood, nodes: Collection[str], wanted: Wanted) -> list[Fact]:
    return [
        triple for own in facts.facts_at([(node, role) for node in nodes for role in wanted.roles]) for triple in own
    ]
