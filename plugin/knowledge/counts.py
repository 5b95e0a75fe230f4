"""Where a graph's statistics come from: a shapes file, the store's shelf, or counting."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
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


@dataclass(frozen=True)
class Counted:
    statistics: Statistics
    is_whole: bool
    """Whether they are of all relations."""
    is_live: bool
    """Whether they follow the graph rather than a file."""
    # These came along with the counting, and serve only until the first survey.
    census: Census | None = None
    sizes: dict[str, int] | None = None
    samples: Mapping[str, pl.DataFrame] = field(default_factory=dict)

    def bare(self, statistics: Statistics) -> "Counted":
        return Counted(statistics, self.is_whole, self.is_live)


class Counts:
    def __init__(self, graph: Graph, listings: Sequence[Listing]) -> None:
        self._graph, self._listed = graph, [listing.statistics for listing in listings]
        self.latest: Counted | None = None
        self._started: tuple[Future[Counted], Event] | None = None

    def start(self) -> None:
        """Begin to count the whole graph on another thread."""
        if not self.latest and not self._started:
            view = self._graph.on(*self._graph.scope)
            view.halted = Event()
            self._started = in_background(partial(self._count_ahead, view)), view.halted

    def stop(self, *, patiently: bool) -> None:
        """Give up what `start` began, unless it has been used. `patiently` waits for it to let go of the store."""
        if started := self._started:
            self._started = None
            started[1].set()
            wait([started[0]] * patiently)

    def including(self, wanted: Collection[str], *, whole: bool) -> Counted:
        """With statistics of the wanted relations and, if `whole`, of the graph's others."""
        if self._started:
            self.latest, self._started = self._started[0].result(), None
        factual, latest = {name for name in wanted if not is_bookkeeping(name)}, self.latest
        if not (latest and (latest.is_whole or not whole) and self._suffices(latest.statistics, factual)):
            latest = self.latest = self._count(self._graph, factual, whole=whole)
        return latest

    def census(self, statements: int) -> Census | None:
        """Of all predicates, if that is quicker than look-ups for so many statements."""
        if self._graph.is_remote or statements < MANY_STATEMENTS:
            return None
        if (counted := self.including((), whole=True)).statistics.triples > _TRIPLES_PER_STATEMENT * statements:
            return None
        census = (counted.census or Census()).completed(self._graph, counted.sizes or predicate_sizes(self._graph))
        return census if census.parts else None

    def _suffices(self, statistics: Statistics, factual: set[str]) -> bool:
        missing = [name for name in factual if name not in statistics.numbers]
        return not (missing and relation_sizes(self._graph, missing))

    def _count_ahead(self, graph: Graph) -> Counted:
        """With the classes, which nearly every batch needs."""
        counted = self._count(graph, set(), whole=True)
        return replace(counted, samples=sample_triples(graph, counted.statistics, list(TYPES) * counted.is_live))

    def _count(self, graph: Graph, factual: set[str], *, whole: bool) -> Counted:
        for listed in self._listed:
            if self._suffices(listed, factual):
                return Counted(listed, is_whole=True, is_live=False)
        for table, _ in graph.shelf.get([STATISTICS] * whole).values():
            if self._suffices(kept := Statistics.from_table(table), factual):
                return Counted(kept, is_whole=True, is_live=True)
        sizes = predicate_sizes(graph) if whole else relation_sizes(graph, factual)
        statistics, census = mine_statistics(graph, largest(stating_facts(sizes), factual))
        if whole:
            graph.shelf.put({STATISTICS: statistics.to_table()})
        return Counted(statistics, is_whole=whole, is_live=True, census=census, sizes=sizes if whole else None)
