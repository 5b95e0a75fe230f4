"""Order: one value of an entity is not after another, or a linked entity's value is not after its own."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product

import numpy as np
import polars as pl

from kgpop.shapes.arrays import cells
from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.grading import ENOUGH_CASES, SOME_CASES, mined_grade, tally_in_words
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.terms import local_name
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.values import Kind, Values, value_of
from kgpop.shapes.vocabulary import KGP, SH

_MOSTLY = 0.8
_SURPRISE = 0.1
# An order whose smallest gaps are this share of the usual one is a law rather than a tendency.
_CLEAR_GAP = 0.25
_ERRORS = 0.02
_YEARS = 1000, 2200
_PLAIN_DATE = r'^"(?:[1-9]\d{3}|0(?:[1-9]\d\d|0[1-9]\d|00[1-9]))(?:-\d\d-\d\d(?:T[\d:]+)?)?(Z?"\^\^.*)'


@dataclass(frozen=True)
class _Scale:
    """A relation whose values are mostly numbers, or mostly dates."""

    kind: Kind
    spans: pl.DataFrame
    """For each `subject`, the `least` end and the `greatest` start of its values."""
    is_time: bool
    form: str | None
    """What all of its values have in common, if validators can compare them."""

    @classmethod
    def of(cls, survey: Survey, relation: str) -> "_Scale | None":
        if survey.statistics.literal_facts(relation) < SOME_CASES:
            return None
        return survey.samples.derived(
            "scale", [relation], lambda rows: cls._read(rows, survey.samples.values(relation))
        )

    @classmethod
    def _read(cls, rows: pl.DataFrame, values: Values) -> "_Scale | None":
        kind = next((kind for kind in (Kind.NUMBER, Kind.DATE) if values.is_a(kind).sum() > _MOSTLY * len(rows)), None)
        if kind is None:
            return None
        spans = rows.with_columns(start=values.start, end=values.end).filter(
            values.is_a(kind) & np.isfinite(values.start)
        )
        spans = spans.group_by("subject").agg(least=pl.min("end"), greatest=pl.max("start"))
        is_year = (values.start >= _YEARS[0]) & (values.start <= _YEARS[1]) & (np.floor(values.start) == values.start)
        forms = _forms(values).unique()
        return cls(kind, spans, kind is Kind.DATE or is_year.mean() > _MOSTLY, forms[0] if len(forms) == 1 else None)


@dataclass(frozen=True, kw_only=True)
class Order(Rule):
    """The role leads to the earlier value or, with `is_across`, to the entity that has it."""

    name, component = "order", SH.LessThanOrEqualsConstraintComponent

    later: str
    is_across: bool = False
    is_comparable: bool = True

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["Order"]:
        counted = survey.statistics
        if counted.facts_of(relation) < SOME_CASES:
            return
        for other in _valued_partners(survey, subject_role(relation)):
            if other != relation:
                yield from cls._within(survey, *sorted((relation, other)))
                yield from cls._across(survey, relation, other)
        for role in counted.partners(subject_role(relation), SOME_CASES) if _Scale.of(survey, relation) else ():
            if role.side is Side.OBJECT:
                yield from cls._across(survey, role.relation, relation)

    @classmethod
    def _within(cls, survey: Survey, one: str, other: str) -> Iterator["Order"]:
        if (first := _Scale.of(survey, one)) and (second := _Scale.of(survey, other)) and first.kind is second.kind:
            ways = (cls(role=subject_role(a), later=b, grade=Grade.SOFT) for a, b in ((one, other), (other, one)))
            yield from _supported(ways, first.spans.join(second.spans, on="subject"), first, second)

    @classmethod
    def _across(cls, survey: Survey, link: str, valued: str) -> Iterator["Order"]:
        if _joins_holders(survey, link, valued) and (scale := _Scale.of(survey, valued)):
            pairs = survey.samples[link].join(scale.spans, on="subject")
            pairs = pairs.join(scale.spans, left_on="object", right_on="subject")
            ways = (
                cls(role=Role(link, side), later=valued, is_across=True, grade=Grade.SOFT) for side in reversed(Side)
            )
            yield from _supported(ways, pairs, scale, scale)

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "Order":
        (later,) = shape.nodes(SH.lessThanOrEquals) + shape.nodes(KGP.notAfter)
        is_across, is_comparable = bool(shape[SH.path].terms), not shape.nodes(KGP.notAfter)
        if later[0] != "<" or not (is_across or role.side is Side.SUBJECT):
            raise ValueError
        return cls(role=role, grade=grade, later=later, is_across=is_across, is_comparable=is_comparable)

    def constraint(self, prefixes: Prefixes) -> str:
        step, later = prefixes.path(self.role), prefixes.shorten(self.later)
        path = f"( {step} {later} )" if self.is_across else step
        return f"sh:path {path} ; {'sh:lessThanOrEquals' if self.is_comparable else 'kgp:notAfter'} {later}"

    @property
    def clue(self) -> str:
        later = local_name(self.later)
        if not self.is_across:
            return f"no {self.title} exceeds the same subject's {later}"
        return (
            f"the {later} of {self.role.inverse.with_article} does not exceed that of its {self.role.side.name.lower()}"
        )

    @property
    def relations(self) -> Collection[str]:
        return self.role.relation, self.later

    def groups(self, view: View) -> Iterator[Group]:
        for earlier, later, *link in self._compared(view):
            if value_of(earlier.object).is_after(value_of(later.object)):
                yield Group.not_all(earlier, later, *link)

    def _compared(self, view: View) -> Iterator[tuple[Fact, ...]]:
        """The triples of the earlier and of the later value, and any link between their subjects."""
        valued, side = subject_role(self.later), self.role.side
        if not self.is_across:
            entities = view.proposers(self.role, valued)
            earlier, later = view.at(entities, self.role), view.at(entities, valued)
            return (pair for entity in earlier for pair in product(earlier[entity], later[entity]))
        around = (view.at(view.proposers(valued), role).values() for role in (self.role, self.role.inverse))
        links = sorted({*view.proposed(self.role.relation), *chain(*chain(*around))})
        values = view.at((link.end(end) for link in links for end in Side), valued)
        return (
            one for link in links for one in product(values[link.end(side.opposite)], values[link.end(side)], [link])
        )

    def suspects(self, view: View) -> set[str]:
        """SHACL also objects to two values that it cannot compare."""
        if not self.is_comparable:
            return set()
        pairs = list(self._compared(view))
        forms = (_forms(Values.of(pl.Series([pair[n].object for pair in pairs], dtype=pl.String))) for n in (0, 1))
        odd = {pair[1].subject for pair, a, b in zip(pairs, *forms, strict=True) if a is None or a != b}
        return odd | super().suspects(view)


class Orders(Rules):
    rule = Order

    @classmethod
    def prepare(cls, survey: Survey, relations: list[str]) -> None:
        if missing := [name for name in relations if (cls, name) not in survey.memory]:
            valued = {name: _valued_partners(survey, subject_role(name)) for name in missing}
            links = (
                name for name in missing if set(valued[name]) & set(_valued_partners(survey, Role(name, Side.OBJECT)))
            )
            survey.samples.fetch(chain(links, *valued.values()))


def _joins_holders(survey: Survey, link: str, valued: str) -> bool:
    """Whether enough subjects and objects of a link have the other relation."""
    number = survey.statistics.numbers
    roles = 2 * number[link] + np.arange(2), np.full(2, 2 * number[valued])
    return bool(cells(survey.statistics.overlap, *roles).min() >= SOME_CASES)


def _valued_partners(survey: Survey, role: Role) -> list[str]:
    """The relations in which enough of the role's holders have literals."""
    counted = survey.statistics
    others = counted.partners(role, SOME_CASES)
    return [one.relation for one in others if one.side is Side.SUBJECT and counted.literal_facts(one.relation)]


def _forms(values: Values) -> pl.Series:
    is_number = pl.Series(values.is_a(Kind.NUMBER) & np.isfinite(values.start))
    return values.terms.str.extract(_PLAIN_DATE).set(is_number, "number")


def _supported(ways: Iterable[Order], pairs: pl.DataFrame, first: _Scale, second: _Scale) -> Iterator[Order]:
    """The way that the pairs of spans keep, if they keep one. The first way has the left span first."""
    for rule, (early, late) in zip(ways, (("", "_right"), ("_right", "")), strict=True):
        earlier, later = pairs[f"greatest{early}"].to_numpy(), pairs[f"least{late}"].to_numpy()
        exceptions, cases = int((earlier > later).sum()), len(pairs)
        strictly = int((pairs[f"greatest{late}"] > pairs[f"least{early}"]).sum())
        if strictly < SOME_CASES * max(exceptions, 1):
            continue
        # A height is below a population without any law between them, so amounts must be mixed enough to tell.
        by_chance = np.searchsorted(np.sort(later), earlier).mean() / cases
        if not (first.is_time and second.is_time) and by_chance < max(_SURPRISE, SOME_CASES / 2 / cases):
            continue
        small_gap, usual_gap = np.quantile(later - earlier, [0.05, 0.5])
        is_law = small_gap >= _CLEAR_GAP * usual_gap
        if grade := mined_grade(exceptions, cases, ENOUGH_CASES, _ERRORS) if is_law else mined_grade(exceptions, cases):
            is_comparable = first.form is not None and first.form == second.form
            yield replace(
                rule, grade=grade, is_comparable=is_comparable, grounds=tally_in_words(exceptions, cases, "pairs")
            )
