"""What is costly to learn of a graph and does not depend on a batch. It follows kgpop's own writes."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from kgpop.errors import InputError
from kgpop.knowledge.context import Context
from kgpop.knowledge.neighbours import Hubs, fetch_profiles, with_links
from kgpop.knowledge.surveying import survey_of
from kgpop.knowledge.web import fetch_web
from kgpop.shapes.clues import Clues
from kgpop.shapes.columns import distinct
from kgpop.shapes.document import Shapes
from kgpop.shapes.kinds import ClueKind
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Scope, Survey
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import OWL, TYPES, is_bookkeeping
from kgpop.sparql.graph import Graph, in_background
from kgpop.sparql.mining import MOST_RELATIONS, largest, mine_statistics, relation_sizes
from kgpop.sparql.runs.claims import claims_in_view

_MOST_PREPARED = 1_000_000
Mine = Callable[[Scope], Sequence[ClueKind]]


class Knowledge:
    def __init__(self, graph: Graph, shapes: Shapes, *, only_shapes: bool) -> None:
        self._graph, self._shapes, self._hubs = graph, shapes, Hubs(graph)
        # A mined file is always completed, as it may be too short to list all of its clues.
        self._mines = bool(shapes.listings) or not (only_shapes or shapes.replaces_mining)
        self._survey: Survey | None = None
        self.web = cache(lambda: fetch_web(graph, self.survey().statistics))
        self._started: Future[Survey] | None = None
        self._is_whole = self._is_live = False
        """Whether the statistics are of all relations, and whether they were counted here rather than read."""

    def start_survey(self) -> None:
        """Begin to survey the whole graph on another thread."""
        if not self._survey and not self._started:
            self._started = in_background(partial(self._surveyed, (), whole=True))

    def prepare(self, mine: Mine) -> None:
        """Mine now for every relation, where that is quick. The survey keeps what is costly in it."""
        counted = (survey := self.survey()).statistics
        if self._mines and counted.facts[::2].sum() <= _MOST_PREPARED:
            mine(Scope(survey, counted.relations, counted.relations, self._shapes.listings))

    def survey(self, wanted: Collection[str] = (), *, whole: bool = True) -> Survey:
        """Statistics that include the wanted relations and, if `whole`, the graph's others."""
        if len(wanted) > MOST_RELATIONS:
            raise InputError(f"the candidates have {len(wanted):,} relations, and the limit is {MOST_RELATIONS:,}")
        if started := self._started:
            self._started = None
            started.result()
        return self._surveyed(wanted, whole=whole)

    def _surveyed(self, wanted: Collection[str], *, whole: bool) -> Survey:
        factual = {name for name in wanted if not is_bookkeeping(name)}

        def suffices(statistics: Statistics) -> bool:
            missing = [name for name in factual if name not in statistics.numbers]
            return not (missing and relation_sizes(self._graph, missing))

        if self._survey and (self._is_whole or not whole) and suffices(self._survey.statistics):
            return self._survey
        listed = next(filter(suffices, (listing.statistics for listing in self._shapes.listings)), None)
        counted = listed or mine_statistics(
            self._graph, largest(relation_sizes(self._graph, None if whole else factual), factual)
        )
        self._is_whole, self._is_live = whole or listed is not None, listed is None
        self._survey = survey_of(self._graph, counted)
        return self._survey

    def profiles(
        self,
        survey: Survey,
        statements: pl.DataFrame,
        nodes: pl.Series,
        *,
        all_relations: bool = False,
        live: bool = False,
    ) -> Neighbourhood:
        """The roles and classes of the statements' nodes. `live` asks the graph even about hubs."""
        wanted, counted = set(distinct(statements["predicate"]).to_list()), survey.statistics.numbers

        def relations(held: set[str]) -> set[str]:
            chosen = counted.keys() | self._shapes.relations if all_relations else held
            return wanted | {name for name in chosen if name in counted or name in self._shapes.relations}

        classes = (
            nodes.clear() if wanted.isdisjoint(TYPES) else statements.filter(pl.col("predicate").is_in(TYPES))["object"]
        )
        hubs = Hubs(self._graph) if live else self._hubs
        return fetch_profiles(self._graph, hubs, nodes, classes, relations, survey.ontology.parents)

    def context(self, survey: Survey, profiles: Neighbourhood, candidates: Triples, mine: Mine) -> Context:
        facts, numbering = with_links(self._graph, profiles, candidates), profiles.numbering
        own = candidates[facts.holds(candidates)].distinct()[0]
        if len(own):
            own = own[np.unique(claims_in_view(self._graph, numbering.decode(own))["key"])]
        background = facts.minus(own)
        if len(own):
            counted = _revised(survey.statistics, facts, background) if self._is_live else survey.statistics
            survey = replace(survey, statistics=counted, samples=survey.samples.without(numbering.decode(own)))
        scope = self.scope(survey, facts, candidates)
        with_literals = numbering.relations_of(candidates[candidates.object >= numbering.entities])
        return Context(
            self._graph,
            facts,
            background,
            scope,
            self.clues(scope, mine),
            self._shapes.for_pyshacl(with_literals),
            self.web,
        )

    def scope(self, survey: Survey, facts: Neighbourhood, candidates: Triples) -> Scope:
        wanted = facts.numbering.relations_of(candidates) if self._mines else set()
        return Scope(survey, facts.numbering.relations, wanted, self._shapes.listings)

    def clues(self, scope: Scope, mine: Mine) -> Clues:
        return Clues.combine(mine(scope), self._shapes.clues)

    def record(self, facts: Neighbourhood, written: Triples) -> None:
        """Take in triples that were added to the graph, beside these facts."""
        assert self._survey
        terms = facts.numbering.decode(written)
        self._hubs.forget(terms["object"])
        survey = replace(self._survey, select=cache(self._graph.select), samples=self._survey.samples.plus(terms))
        if self._is_live:
            relations = {
                *survey.statistics.relations,
                *(name for name in set(terms["predicate"]) if not is_bookkeeping(name)),
            }
            statistics = _revised(survey.statistics.over(sorted(relations)), facts, facts.plus(written))
            survey = replace(survey, statistics=statistics)
        if OWL.sameAs in terms["predicate"]:
            survey = replace(survey, ontology=replace(survey.ontology, has_aliases=True))
        self._survey = survey


def _revised(statistics: Statistics, before: Neighbourhood, after: Neighbourhood) -> Statistics:
    relations = before.numbering.relations
    counted = [name for name in relations if name in statistics.numbers]
    roles = np.flatnonzero(np.repeat([name in statistics.numbers for name in relations], 2))
    parts = (Statistics.from_profiles(counted, part.values[:, roles], part.links[:, roles]) for part in (before, after))
    return statistics.revised(*(part.over(statistics.relations) for part in parts))
