"""Complete a graph's statistics to a survey."""

from collections.abc import Mapping
from functools import cache, partial

import polars as pl

from kgpop.shapes.samples import Samples
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Survey
from kgpop.sparql.graph import Graph
from kgpop.sparql.ontology import mine_ontology
from kgpop.sparql.samples import sample_triples


def survey_of(graph: Graph, counted: Statistics, samples: Mapping[str, pl.DataFrame] = {}) -> Survey:
    return Survey(
        counted,
        mine_ontology(graph),
        cache(graph.select),
        Samples(partial(sample_triples, graph, counted), dict(samples)),
    )
