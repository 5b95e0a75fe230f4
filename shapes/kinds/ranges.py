"""Ranges of numbers and dates. A hard one excludes what is impossible, and a soft one doubts a record."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import partial
from typing import NamedTuple

import numpy as np

from kgpop.shapes.arrays import Floats, Mask
from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.grading import ENOUGH_CASES, HARD_EXCEPTIONS, SOME_CASES, mined_grade, tally_in_words
from kgpop.shapes.kinds.rules import subject_role
from kgpop.shapes.kinds.value_rules import ValueRule, ValueRules, definition_of, shape_of
from kgpop.shapes.literals import INTEGER_RANGES, Literal
from kgpop.shapes.roles import Role
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.values import Kind, Values, value_of
from kgpop.shapes.vocabulary import KGP, SH, XSD

_FACETS = {"minInclusive": "at least", "minExclusive": "over", "maxInclusive": "at most", "maxExclusive": "under"}
_CORE, _OUTLIERS, _FEWEST_DISTINCT = 0.9, 0.02, 5
_LEAST_FACTOR = 3
# However modern a graph is, a date since then is possible. Its latest dates move on as time does.
_HISTORY, _NEAR_FUTURE, _FAR_FUTURE = -1000, 10, 100


class Bound(NamedTuple):
    facet: str
    term: str

    @property
    def is_comparable(self) -> bool:
        """Whether validators can compare with it: they know no years on their own, and no years before 1."""
        value = value_of(self.term)
        is_day = Literal.parse(self.term).datatype in (XSD.date, XSD.dateTime)
        return value.kind is Kind.NUMBER or (is_day and 1 <= value.start < 10_000)

    def admits(self, values: Values) -> Mask:
        own = value_of(self.term)
        room = values.end - own.start if self.facet.startswith("min") else own.end - values.start
        if self.facet.endswith("Exclusive"):
            return np.asarray(room > own.end - own.start)
        return np.asarray(room >= 0)


@dataclass(frozen=True, kw_only=True)
class Range(ValueRule):
    """It says nothing of values of another kind than its bounds."""

    name, component = "range", SH.OrConstraintComponent

    bounds: tuple[Bound, ...]

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["Range"]:
        role, declared = subject_role(relation), _declared(survey, relation)
        for kind in (Kind.NUMBER, Kind.DATE):
            if bounds := tuple(bound for bound in declared if value_of(bound.term).kind is kind):
                yield cls(role=role, grade=Grade.HARD, bounds=bounds).as_declared(survey)
            if survey.statistics.literal_facts(relation):
                values = survey.samples.values(relation)
                yield from cls._fitted(role, kind, values[np.flatnonzero(values.is_a(kind))])

    @classmethod
    def _fitted(cls, role: Role, kind: Kind, values: Values) -> Iterator["Range"]:
        points = np.sort(values.start[np.abs(values.start) < 1e100])
        if len(points) < SOME_CASES or len(np.unique(points)) < _FEWEST_DISTINCT:
            return
        widened = _possible_years if kind is Kind.DATE else _number_widener(points)
        low, high = _without_outliers(points, widened)
        if kind is Kind.DATE:
            usual, possible = _years(low, high + _NEAR_FUTURE), _years(*widened(low, high))
        else:
            usual, possible = _numbers(low, high, digits=4), _numbers(*widened(low, high), digits=2)
        rule = cls(role=role, grade=Grade.HARD, bounds=possible)
        tally = int(rule.rules_out(values).sum()), len(values)
        if grade := mined_grade(*tally, hard_from=ENOUGH_CASES, bears=_OUTLIERS):
            rule = replace(rule, grade=grade, grounds=tally_in_words(*tally, "values"))
            yield from (rule, replace(rule, grade=Grade.SOFT, bounds=usual))

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "Range":
        within = shape[SH["or"]].items[0]
        bounds = [Bound(facet, term) for facet in _FACETS for space in (SH, KGP) for term in within.nodes(space[facet])]
        if {value_of(bound.term).kind for bound in bounds} not in ({Kind.NUMBER}, {Kind.DATE}):
            raise ValueError
        return cls(role=role, grade=grade, bounds=tuple(bounds))

    @property
    def _kind(self) -> Kind:
        return value_of(self.bounds[0].term).kind

    def constraint(self, prefixes: Prefixes) -> str:
        within = " ; ".join(
            f"{'sh' if bound.is_comparable else 'kgp'}:{bound.facet} {prefixes.value(bound.term)}"
            for bound in self.bounds
        )
        datatype = prefixes.shorten(
            Literal.parse(max(self.bounds, key=lambda bound: bound.is_comparable).term).datatype
        )
        alike = shape_of(Kind.NUMBER) if self._kind is Kind.NUMBER else f"[ sh:datatype {datatype} ]"
        return f"sh:path {prefixes.path(self.role)} ;\n  sh:or ( [ {within} ] [ sh:not {alike} ] )"

    def definitions(self, prefixes: Prefixes) -> list[str]:
        return [definition_of(Kind.NUMBER, prefixes)] * (self._kind is Kind.NUMBER)

    @property
    def clue(self) -> str:
        limits = " and ".join(f"{_FACETS[facet]} {Literal.parse(term).text}" for facet, term in self.bounds)
        return f"{'each' if self.grade is Grade.HARD else 'a usual'} {self.title} is {limits}"

    @property
    def clash(self) -> str:
        return f"its value is out of range, as {self.words}"

    def rules_out(self, values: Values) -> Mask:
        return np.asarray(values.is_a(self._kind) & ~np.all([bound.admits(values) for bound in self.bounds], axis=0))


class Ranges(ValueRules):
    rule = Range


Widener = Callable[[float, float], tuple[float, float]]


def _without_outliers(points: Floats, widened: Widener) -> tuple[float, float]:
    """The span of the core, grown by every point that it makes possible. An outlier lies beyond a gap."""
    cut = max(int(len(points) * (1 - _CORE) / 2), 1)
    span, before = (points[cut], points[-1 - cut]), None
    while span != before:
        low, high = widened(*span)
        inside = points[(points >= min(low, span[0])) & (points <= high)]
        span, before = (inside[0], inside[-1]), span
    return span


def _possible_years(low: float, high: float) -> tuple[float, float]:
    margin = (high - low) / 2
    return min(low - margin, _HISTORY), high + max(margin, _FAR_FUTURE)


def _number_widener(points: Floats) -> Widener:
    if (points < 0).sum() > max(HARD_EXCEPTIONS * len(points), 1):
        return lambda low, high: (2 * low - high, 2 * high - low)
    return partial(_possible_amounts, points[points > 0], is_count=bool((points % 1 == 0).all()))


def _possible_amounts(positive: Floats, low: float, high: float, *, is_count: bool) -> tuple[float, float]:
    """Amounts differ by factors, and are never negative."""
    least = positive[np.searchsorted(positive, low)]
    factor = max(math.sqrt(high / least), _LEAST_FACTOR)
    return 0 if is_count else low / factor, max(high, least) * factor


def _years(low: float, high: float) -> tuple[Bound, ...]:
    def bound(facet: str, year: int, day: str) -> Bound:
        is_plain = 1 <= year < 10_000
        return Bound(
            facet, f'"{year:04}-{day}"^^{XSD.date}' if is_plain else f'"{year:0{4 + (year < 0)}}"^^{XSD.gYear}'
        )

    first, last = map(math.floor, np.clip([low, high], -1e15, 1e15))
    return bound("minInclusive", first, "01-01"), bound("maxInclusive", last, "12-31")


def _numbers(low: float, high: float, digits: int) -> tuple[Bound, ...]:
    return tuple(
        Bound(facet, f'"{Context(digits, way).normalize(Decimal(repr(float(number)))):f}"^^{XSD.decimal}')
        for facet, number, way in (("minInclusive", low, ROUND_FLOOR), ("maxInclusive", high, ROUND_CEILING))
    )


def _declared(survey: Survey, relation: str) -> list[Bound]:
    ranges, facets = survey.ontology.value_space(relation)
    bounds = {Bound(name, facet.bound) for facet in facets for name in _FACETS if facet.name == XSD[name]}
    for datatype in ranges & INTEGER_RANGES.keys():
        limits = zip(("minInclusive", "maxInclusive"), INTEGER_RANGES[datatype], strict=True)
        bounds |= {Bound(facet, f'"{limit}"^^{XSD.integer}') for facet, limit in limits if limit is not None}
    return sorted(bounds, key=lambda bound: (list(_FACETS).index(bound.facet), bound.term))
