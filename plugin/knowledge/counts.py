"""Where a graph's statistics come from: a shapes file, the store's shelf, or counting."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, wait
from functools import partial
from threading import Event

import polars as pl

from kgpop.shapes.listing import Listing
from kgpop.shapes.statistics import Statistics
from kgpop.shapes.vocabulary import TYPES, is_bookkeeping
from kgpop.sparql.census import Census
from kgpop.sparql.graph import Graph
from kgpop.sparql.mining import largest, mine_statistics, predicate_sizes, relation_sizes, stating_facts
from kgpop.sparql.samples import sample_triples
from kgpop.threads import in_background

STATISTICS = "statistics"
"""Their name on the shelf."""
# Asking about the entities of so many statements, and of one for every few triples, takes longer than a census.
MANY_STATEMENTS, _TRIPLES_PER_STATEMENT = 300_000, 3


class Counts:
    def __init__(self, graph: Graph, listings: Sequence[Listing]) -> None:
        self._graph, self._listed = graph, [listing.statistics for listing in listings]
        self.statistics: Statistics | None = None
        self.is_whole = self.is_live = False
        """Whether the statistics are of all relations, and whether they follow the graph rather than a file."""
        self.classes: dict[str, pl.DataFrame] = {}
        """Samples of the typing relations, if they were fetched along with those."""
        self._census: Census | None = None
        self._sizes: dict[str, int] | None = None
        self._started: tuple[Future[None], Event] | None = None

    def start(self) -> None:
        """Begin to count the whole graph on another thread."""
        if not self.statistics and not self._started:
            view = self._graph.on(*self._graph.scope)
            view.halted = Event()
            self._started = in_background(partial(self._count_ahead, view)), view.halted

    def _count_ahead(self, graph: Graph) -> None:
        self._count(graph, set(), whole=True)
        if self.statistics and self.is_live:
            self.classes = sample_triples(graph, self.statistics, list(TYPES))

    def stop(self) -> None:
        """End what `start` began, and so let go of the store."""
        if started := self._started:
            self._started = None
            started[1].set()
            wait([started[0]])

    def including(self, wanted: Collection[str], *, whole: bool) -> Statistics:
        """Statistics of the wanted relations and, if `whole`, of the graph's others."""
        if self._started:
            self._started[0].result()
            self._started = None
        factual = {name for name in wanted if not is_bookkeeping(name)}
        if not (self.statistics and (self.is_whole or not whole) and self._suffices(self.statistics, factual)):
            self._count(self._graph, factual, whole=whole)
        assert self.statistics
        return self.statistics

    def census(self, statements: int) -> Census | None:
        """Of all predicates, if that is quicker than look-ups for so many statements."""
        if self._graph.is_remote or statements < MANY_STATEMENTS:
            return None
        if self.including((), whole=True).triples > _TRIPLES_PER_STATEMENT * statements:
            return None
        census = (self._census or Census()).completed(self._graph, self._sizes or predicate_sizes(self._graph))
        return census if census.parts else None

    def forget_census(self) -> None:
        """The one that mining took is large, and does not follow writes."""
        self._census, self._sizes = None, None

    def _suffices(self, statistics: Statistics, factual: set[str]) -> bool:
        missing = [name for name in factual if name not in statistics.numbers]
        return not (missing and relation_sizes(self._graph, missing))

    def _count(self, graph: Graph, factual: set[str], *, whole: bool) -> None:
        listed = next((one for one in self._listed if self._suffices(one, factual)), None)
        kept = graph.shelf.get([STATISTICS] * (whole and not listed)).values()
        found = listed or next((Statistics.from_table(one.table) for one in kept), None)
        if not (found and self._suffices(found, factual)):
            self._sizes = predicate_sizes(graph) if whole else None
            sizes = largest(stating_facts(self._sizes or relation_sizes(graph, factual)), factual)
            found, self._census = mine_statistics(graph, sizes)
            if whole:
                graph.shelf.put({STATISTICS: found.to_table()})
        self.statistics, self.is_whole, self.is_live = found, whole or listed is not None, listed is None
