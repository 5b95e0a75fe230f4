"""Which new triples are to blame for the results that they add."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import polars as pl

from kgpop.shapes.external import Result
from kgpop.shapes.reach import Index, Reach, Wanted, both
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.terms import frame
from kgpop.shapes.turtle import path_of
from kgpop.shapes.vocabulary import KGP, SH

Blame = tuple[Fact, Result]
# A node that breaks one of these already gives the same result however many values it gets.
_COUNTING = (SH.MaxCountConstraintComponent, SH.QualifiedMaxCountConstraintComponent)
# The value that these name may be the likelier of the two.
_COMPARING = [SH[f"{name}ConstraintComponent"] for name in ("LessThan", "LessThanOrEquals", "Disjoint", "Equals")]
_ANY_FOCUS = ""


def unchecked(triple: Fact) -> Blame:
    message = "it could not be checked against the shapes within --time-limit"
    return triple, Result(*triple, SH.Violation, KGP.Gate, KGP.GateConstraintComponent, message)


@dataclass
class _Sieve:
    """Keeps the heaviest triples that go together, trying ever more at a time while they do."""

    waiting: list[Fact]
    kept: list[Fact] = field(default_factory=list)
    stride: int = 1

    @property
    def tried(self) -> list[Fact]:
        return self.kept + self.waiting[: self.stride]

    def learn(self, results: list[Result]) -> list[Blame]:
        if not results:
            self.kept, self.waiting, self.stride = self.tried, self.waiting[self.stride :], 2 * self.stride
        elif (tried := min(self.stride, len(self.waiting))) > 1:
            self.stride = tried // 2
        else:
            culprit = self.waiting.pop(0)
            return [(culprit, result) for result in results]
        return []


@dataclass
class Trial:
    validate: Callable[[pl.DataFrame], pl.DataFrame]
    reach: Reach
    limits: dict[str, int]
    """The sh:maxCount of each shape that has one."""
    base: set[Fact]
    new: list[Fact]
    """The heaviest first."""
    foci: set[str] | None
    """The nodes for which `base` is complete. None is for all."""
    warned: Collection[Result]
    deadline: float

    @cached_property
    def added(self) -> list[Result]:
        if not self.new or not (after := self._validated(self.base.union(self.new), self.foci)):
            return []
        before = {result.identity for result in self._results([], {result.focus for result in after})}
        return [
            result
            for result in after
            if result.identity not in self.warned and (result.identity not in before or self._is_worse(result))
        ]

    def blame(self) -> list[Blame]:
        """Too many values come last, so that none loses its place to one that has to go anyway."""
        counted = [one for one in self.added if self._is_countable(one)]
        others = sorted(set(self.added).difference(counted), key=str)
        return list(self._named(others)) or self._searched(others) or list(self._beyond_limits(counted))

    def _validated(self, data: Iterable[Fact], foci: Collection[str] | None) -> list[Result]:
        results = map(Result._make, self.validate(frame(data)).rows())
        return [result for result in results if foci is None or result.focus in foci]

    def _results(self, some: list[Fact], foci: Collection[str]) -> list[Result]:
        """With only some of the new triples."""
        if self.reach.is_free:
            return self._validated(self.base.union(some), None)
        return self._validated(self.reach.around(foci, both(self._base, Index(some))), foci)

    @cached_property
    def _base(self) -> Index:
        return Index(self.base)

    @cached_property
    def _steps(self) -> dict[tuple[str, str | None], list[tuple[Fact, Side]]]:
        """Each new triple under both of its ends, with the path that it is from there."""
        steps: dict[tuple[str, str | None], list[tuple[Fact, Side]]] = {}
        for triple, side in product(self.new, Side):
            steps.setdefault((triple.end(side), path_of(Role(triple.relation, side))), []).append((triple, side))
        return steps

    def _is_worse(self, result: Result) -> bool:
        return result.component in _COUNTING and (result.focus, result.path) in self._steps

    def _is_countable(self, result: Result) -> bool:
        is_limit = result.component == SH.MaxCountConstraintComponent and result.shape in self.limits
        return is_limit and self._is_worse(result)

    def _named(self, results: list[Result]) -> Iterator[Blame]:
        """Results whose focus node, path and value are those of a new triple."""
        named: dict[object, Fact] = {
            (*step, triple.end(side.opposite)): triple for step, own in self._steps.items() for triple, side in own
        }
        return ((named[one[:3]], one) for one in results if one[:3] in named and one.component not in _COMPARING)

    def _beyond_limits(self, results: list[Result]) -> Iterator[Blame]:
        for result in results:
            steps = self._steps[result.focus, result.path]
            held = self._base([result.focus], Wanted([Role(steps[0][0].relation, steps[0][1])]))
            room = min(max(self.limits[result.shape] - len(held), 0), len(steps) - 1)
            yield from ((triple, result) for triple, _ in steps[room:])

    def _searched(self, results: list[Result]) -> list[Blame]:
        """Nodes that share no suspect are searched side by side, in the same runs of pySHACL."""
        by_focus = defaultdict(list)
        for result in results:
            by_focus[result.focus].append(result)
        suspects = self._suspects(by_focus) if results else {}
        if not self.reach.is_free and any(len(own) == 1 for own in suspects.values()):
            return [(own[0], result) for focus, own in suspects.items() if len(own) == 1 for result in by_focus[focus]]
        sieves, taken = {}, set[Fact]()
        for focus, own in sorted(suspects.items(), key=lambda entry: len(entry[1])):
            if taken.isdisjoint(own):
                sieves[focus] = _Sieve(list(own))
                taken.update(own)
        bystanders = [triple for triple in self.new if triple not in taken and self.reach.is_free]
        # Whatever a trial shows, each call blames something, or judging would never end.
        lightest = [(suspects[focus][-1], by_focus.get(focus, results)[0]) for focus in sieves]
        return list(self._sifted(sieves, bystanders, results)) or lightest

    def _suspects(self, by_focus: dict[str, list[Result]]) -> dict[str, list[Fact]]:
        """For each node, the new triples that its verdict can rest on, the heaviest first."""
        place = {triple: n for n, triple in enumerate(self.new)}
        index = Index(self.new)
        if not self.reach.is_free:
            around = ((focus, self.reach.around([focus], both(self._base, index))) for focus in by_focus)
            return {focus: own for focus, near in around if (own := sorted(near & place.keys(), key=place.__getitem__))}
        # A query can look anywhere, but mostly looks at its focus node.
        roles = Wanted({Role(triple.relation, side) for triple in self.new for side in Side})
        touching = {focus: sorted(set(index([focus], roles)), key=place.__getitem__) for focus in by_focus}
        near = {triple for own in touching.values() for triple in own}
        remaining = {result.identity for result in self._results([one for one in self.new if one not in near], ())}
        explained = (focus for focus, own in by_focus.items() if remaining.isdisjoint(one.identity for one in own))
        return {focus: touching[focus] for focus in explained if touching[focus]} or {_ANY_FOCUS: self.new}

    def _sifted(self, sieves: dict[str, _Sieve], bystanders: list[Fact], results: list[Result]) -> Iterator[Blame]:
        sought = {result.identity for result in results}
        while active := {focus: sieve for focus, sieve in sieves.items() if sieve.waiting}:
            if time.monotonic() > self.deadline:
                yield from (unchecked(triple) for sieve in active.values() for triple in sieve.waiting)
                return
            tried = [triple for sieve in sieves.values() for triple in sieve.tried]
            found = defaultdict(list)
            for result in self._results(bystanders + tried, active):
                if result.identity in sought:
                    found[_ANY_FOCUS if _ANY_FOCUS in active else result.focus].append(result)
            for focus, sieve in active.items():
                yield from sieve.learn(found[focus])
