"""What is costly to learn of a graph and does not depend on a batch. It follows kgpop's own writes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse

import numpy as np
import polars as pl

from kgpop.errors import InputError
from kgpop.knowledge.context import Context
from kgpop.knowledge.counts import STATISTICS, Counts
from kgpop.knowledge.neighbours import Hubs, fetch_profiles, with_links
from kgpop.knowledge.surveying import survey_of
from kgpop.knowledge.web import fetch_web
from kgpop.shapes.clues import Clues
from kgpop.shapes.columns import distinct, with_columns
from kgpop.shapes.document import Shapes
from kgpop.shapes.kinds import ClueKind
from kgpop.shapes.literals import canonical
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.survey import Scope, Survey
from kgpop.shapes.terms import TRIPLE
from kgpop.shapes.triples import Triples
from kgpop.shapes.vocabulary import OWL, TYPES, is_bookkeeping
from kgpop.sparql.census import Census
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import MOST_RELATIONS
from kgpop.sparql.runs.claims import claims_in_view
from kgpop.sparql.samples import in_sample

_MOST_PREPARED = 1_000_000
Mine = Callable[[Scope], Sequence[ClueKind]]


class Knowledge:
    def __init__(self, graph: Graph, shapes: Shapes, *, only_shapes: bool) -> None:
        self._graph, self._shapes, self._hubs = graph, shapes, Hubs(graph)
        # A mined file is always completed, as it may be too short to list all of its clues.
        self._mines = bool(shapes.listings) or not (only_shapes or shapes.replaces_mining)
        self._survey: Survey | None = None
        self.web = cache(lambda: fetch_web(graph, self.survey().statistics))
        self.counts = Counts(graph, shapes.listings)

    def prepare(self, mine: Mine) -> None:
        """Mine now for every relation, where that is quick. The survey keeps what is costly in it."""
        counted = (survey := self.survey()).statistics
        if self._mines and counted.triples <= _MOST_PREPARED:
            mine(Scope(survey, counted.relations, counted.relations, self._shapes.listings))

    def survey(self, wanted: Collection[str] = (), *, whole: bool = True) -> Survey:
        """With statistics that include the wanted relations and, if `whole`, the graph's others."""
        if len(wanted) > MOST_RELATIONS:
            raise InputError(f"the candidates have {len(wanted):,} relations, and the limit is {MOST_RELATIONS:,}")
        counted = self.counts.including(wanted, whole=whole)
        if not self._survey or self._survey.statistics is not counted.statistics:
            self._survey = survey_of(self._graph, counted.statistics, counted.samples)
        self.counts.latest = counted.bare(counted.statistics)
        return self._survey

    def profiles(
        self,
        survey: Survey,
        statements: pl.DataFrame,
        nodes: pl.Series,
        *,
        all_relations: bool = False,
        live: bool = False,
        census: Census | None = None,
    ) -> Neighbourhood:
        """The roles and classes of the statements' nodes. `live` asks the graph even about hubs."""
        wanted, counted = set(distinct(statements["predicate"]).to_list()), survey.statistics.numbers

        def relations(held: set[str]) -> set[str]:
            chosen = counted.keys() | self._shapes.relations if all_relations else held
            return wanted | {name for name in chosen if name in counted or name in self._shapes.relations}

        classes = (
            nodes.clear() if wanted.isdisjoint(TYPES) else statements.filter(pl.col("predicate").is_in(TYPES))["object"]
        )
        roles = census.roles if census else (Hubs(self._graph) if live else self._hubs).roles
        return fetch_profiles(self._graph, roles, nodes, classes, relations, survey.ontology.parents)

    def context(self, survey: Survey, profiles: Neighbourhood, candidates: Triples, mine: Mine) -> Context:
        facts, numbering = with_links(self._graph, profiles, candidates), profiles.numbering
        own = candidates[facts.holds(candidates)].distinct()[0]
        if len(own):
            own = own[np.unique(claims_in_view(self._graph, numbering.decode(own))["key"])]
        background = facts.minus(own)
        if len(own):
            is_live = self.counts.latest and self.counts.latest.is_live
            counted = _revised(survey.statistics, facts, background) if is_live else survey.statistics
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

    def record(self, facts: Neighbourhood, accepted: Triples, written: pl.DataFrame) -> None:
        """Take in the candidates that were added beside these facts. What was `written` may describe them too."""
        assert self._survey and self.counts.latest
        survey, counts, counted = self._survey, self.counts.latest, self._survey.statistics
        written = with_columns(written.select(TRIPLE), object=canonical(written["object"]))
        self._hubs.forget(written["object"])
        if counts.is_live:
            relations = {*counted.relations, *filterfalse(is_bookkeeping, set(written["predicate"]))}
            after = facts.plus(accepted)
            if not self._graph.is_remote and (accepted.object >= accepted.entities).any():
                after = with_links(self._graph, after, accepted, to_literals=True)
            counted = _revised(counted.over(sorted(relations)), after.minus(accepted), after)
        self.counts.latest = counts.bare(counted)
        self._survey = Survey(
            counted,
            replace(survey.ontology, has_aliases=True) if OWL.sameAs in written["predicate"] else survey.ontology,
            cache(self._graph.select),
            survey.samples.plus(in_sample(counted, written)),
        )
        self._graph.shelf.record(
            written, {STATISTICS: counted.to_table if counts.is_live and counts.is_whole else None}
        )


def _revised(statistics: Statistics, before: Neighbourhood, after: Neighbourhood) -> Statistics:
    relations = before.numbering.relations
    counted = [name for name in relations if name in statistics.numbers]
    roles = np.flatnonzero(np.repeat([name in statistics.numbers for name in relations], 2))
    parts = (Statistics.from_profiles(counted, part.values[:, roles], part.links[:, roles]) for part in (before, after))
    return statistics.revised(*(part.over(statistics.relations) for part in parts))
