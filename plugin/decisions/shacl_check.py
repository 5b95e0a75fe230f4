"""Hold accepted triples to the SHACL that is not a clue, by pySHACL on the nodes that they affect."""

import math
import time
from collections.abc import Iterable, Iterator
from functools import partial

import polars as pl

from kgpop.decisions.shacl_blame import Blame, Trial, unchecked
from kgpop.decisions.shacl_data import MetBlankNode, ShaclData
from kgpop.shapes.external import Result, run_pyshacl
from kgpop.shapes.literals import canonical
from kgpop.shapes.reach import Index, Reach, both
from kgpop.shapes.report import RESULT
from kgpop.shapes.rewriting import as_stored
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE, frame, text_of
from kgpop.shapes.vocabulary import SH
from kgpop.sparql.graph import Graph

# pySHACL cannot be stopped, so it gets so many nodes at a time.
_FOCI_AT_ONCE = 20_000


class ShaclCheck:
    def __init__(self, graph: Graph, shapes: pl.DataFrame, time_limit: float = math.inf) -> None:
        self._graph, self._reach, self._deadline = graph, Reach.of(shapes), time.monotonic() + time_limit
        self._data = ShaclData(graph, self._reach)
        self._validate = partial(run_pyshacl, shapes, values_only=graph.rewrites_literals)
        limits = shapes.filter(predicate=SH.maxCount)
        self._limits = {
            shape: int(n)
            for shape, n in zip(limits["subject"], text_of(limits["object"]), strict=True)
            if n.isdecimal()
        }
        self._warned = set[Result]()
        self._last, self._unsettled = set[Fact](), set[str]()
        """The triples of the last call, and the nodes that it did not find in order."""
        self._gone: list[Fact] = []
        self._needs_everything = False

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def breaches(self, new: pl.DataFrame, also: pl.DataFrame, gone: pl.DataFrame | None = None) -> pl.DataFrame:
        """Results that `new` would add to the graph, with `also` and without `gone`, each with a `row` to blame.

        Where triples break a shape only together, those of least `weight` are blamed. It may take several
        calls to learn of all results, and one of less than sh:Violation is given only once.
        """
        if self._reach.relations is not None:
            new = new.filter(pl.col("predicate").is_in(self._reach.relations))
        new = new.sort("weight", "row", descending=[True, False])
        rows = dict(zip(_facts(as_stored(new) if self._graph.rewrites_literals else new), new["row"], strict=True))
        self._gone = [] if gone is None else _facts(gone)
        try:
            blamed = list(self._blamed(list(rows), _facts(also)))
        except MetBlankNode:
            self._needs_everything = True
            blamed = list(self._blamed(list(rows), _facts(also)))
        self._warned.update(result.identity for _, result in blamed if result.severity != SH.Violation)
        numbers = pl.Series("row", [rows[triple] for triple, _ in blamed], pl.Int64)
        return frame((result for _, result in blamed), RESULT).insert_column(0, numbers).sort(pl.all())

    def _blamed(self, new: list[Fact], also: list[Fact]) -> Iterator[Blame]:
        reach, unsettled = self._reach, set[str]()
        if reach.is_free:
            yield from self._trial({*self._data.everything, *also, *new}, new, None).blame() if new else ()
            return
        source = both(self._data.in_memory if self._needs_everything else self._data, Index([*new, *also]))
        foci = sorted(reach.affected(self._last.symmetric_difference(new), source) | self._unsettled)
        for start in range(0, len(foci), _FOCI_AT_ONCE):
            part = set(foci[start : start + _FOCI_AT_ONCE])
            data = reach.around(part, source)
            if start and self.is_late:
                unsettled |= part
                yield from map(unchecked, data.intersection(new))
            else:
                trial = self._trial(data, new, part)
                unsettled |= {result.focus for result in trial.added}
                yield from trial.blame()
        self._last, self._unsettled = set(new), unsettled

    def _trial(self, data: set[Fact], new: list[Fact], foci: set[str] | None) -> Trial:
        near = [triple for triple in new if triple in data]
        # The graph holds the new triples already when they are checked once more after a write.
        held, stored = list(data), set(_canonical(near + self._gone))
        base = {one for one, same in zip(held, _canonical(held), strict=True) if same not in stored}
        return Trial(self._validate, self._reach, self._limits, base, near, foci, self._warned, self._deadline)


def _facts(triples: pl.DataFrame) -> list[Fact]:
    return list(map(Fact._make, triples.select(TRIPLE).rows()))


def _canonical(triples: list[Fact]) -> Iterable[Fact]:
    objects = canonical(pl.Series([triple.object for triple in triples], dtype=pl.String))
    return (Fact(triple.subject, triple.relation, value) for triple, value in zip(triples, objects, strict=True))
