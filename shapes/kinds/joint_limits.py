"""Limits that count across inverses, subproperties and owl:sameAs, or hold for one class."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

import polars as pl

from kgpop.shapes.kinds.base import UNLIMITED, Grade
from kgpop.shapes.kinds.grading import declared_grade, mined_grade, tally_in_words
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.kinds.limit import counted_limits
from kgpop.shapes.kinds.rules import Rule, Rules, subject_role
from kgpop.shapes.ontology import Restriction, with_ancestors
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Scope, Survey
from kgpop.shapes.terms import local_name
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.vocabulary import OWL, RDF, SH

_MIRRORED = 0.8
_ALIASES = "[ sh:zeroOrMorePath [ sh:alternativePath ( owl:sameAs [ sh:inversePath owl:sameAs ] ) ] ]"


@dataclass(frozen=True, kw_only=True)
class JointLimit(Rule):
    """An entity has at most so many distinct values in the role and the others together."""

    name, component, concerns = "joint-limit", SH.MaxCountConstraintComponent, (RDF.type, OWL.sameAs)

    others: tuple[Role, ...]
    most: int
    of_class: str | None = None
    joins_aliases: bool = False

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["JointLimit"]:
        for role in (Role(relation, side) for side in Side):
            for wider in sorted(survey.ontology.implied(role)):
                for limit in survey.ontology.limits.get(wider, ()):
                    yield from cls._declared(survey, limit)
            for other in set(survey.statistics.mirrors(role, _MIRRORED)):
                yield from cls._mirrored(survey, *sorted((role, other), key=lambda one: one[::-1]))

    @classmethod
    def _declared(cls, survey: Survey, limit: Restriction) -> Iterator["JointLimit"]:
        counted, others = survey.statistics, tuple(sorted(survey.ontology.implying(limit.role) - {limit.role}))
        tally = (0, 0) if limit.of_class else counted.beyond(limit.role, limit.most)
        yield cls(
            role=limit.role,
            others=others,
            most=limit.most,
            of_class=limit.of_class,
            joins_aliases=survey.ontology.has_aliases,
            grade=declared_grade(*tally),
            grounds="declared" if limit.of_class else tally_in_words(*tally, "entities", declared=True),
        )

    @classmethod
    def _mirrored(cls, survey: Survey, role: Role, other: Role) -> Iterator["JointLimit"]:
        hard, _ = survey.kept(counted_limits, lambda: counted_limits(survey.statistics))
        if (most := min(int(hard[survey.statistics.number(one)]) for one in (role, other))) == UNLIMITED:
            return
        ends = (
            survey.samples[one.relation].select(("subject", "object")[:: 1 - 2 * one.side]) for one in (role, other)
        )
        pairs = pl.concat(part.select(entity=pl.nth(0), value=pl.nth(1)) for part in ends)
        values = pairs.unique().group_by("entity").len()["len"]
        tally = int((values > most).sum()), len(values)
        if mined_grade(*tally) is Grade.HARD:
            yield cls(
                role=role, others=(other,), most=most, grade=Grade.HARD, grounds=tally_in_words(*tally, "entities")
            )

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "JointLimit":
        path, classes = shape[SH.path], shape.nodes(SH.targetClass)
        own, *others = (path.items[-1] if path.terms else path).roles
        if (most := int(shape[SH.maxCount].text)) < 0:
            raise ValueError
        of_class, has_aliases = next(iter(classes), None), bool(path.terms)
        return cls(role=own, others=tuple(others), most=most, of_class=of_class, joins_aliases=has_aliases, grade=grade)

    @property
    def _roles(self) -> tuple[Role, ...]:
        return self.role, *self.others

    @property
    def is_plain(self) -> bool:
        """Whether an ordinary limit says the same."""
        return not (self.others or self.of_class or self.joins_aliases) and self.most == 1

    def targets(self, prefixes: Prefixes) -> str:
        if self.of_class:
            return f"sh:targetClass {prefixes.shorten(self.of_class)}"
        return " ; ".join(map(prefixes.target, self._roles))

    def constraint(self, prefixes: Prefixes) -> str:
        path = prefixes.paths(self._roles, "  ")
        return f"sh:path {f'( {_ALIASES} {path} )' if self.joins_aliases else path} ; sh:maxCount {self.most}"

    @property
    def clue(self) -> str:
        holder = f"{self.role}{f' of type {local_name(self.of_class)}' if self.of_class else ''}"
        counted = [
            f"{'the reverse of ' * (one.side != self.role.side)}{local_name(one.relation)}" for one in self.others
        ]
        counted += ["those of its other names"] * self.joins_aliases
        values = f"{self.most} {self.role.side.opposite.name.lower()}{'s' * (self.most != 1)}"
        return f"each {holder} has at most {values}" + f", counting {' and '.join(counted)}" * bool(counted)

    @property
    def relations(self) -> Collection[str]:
        return {*(role.relation for role in self._roles), *[RDF.type] * bool(self.of_class), OWL.sameAs}

    def groups(self, view: View) -> Iterator[Group]:
        entities = view.proposers(*self._roles, *[subject_role(RDF.type)] * bool(self.of_class))
        has_aliases = self.joins_aliases or view.proposed(OWL.sameAs)
        identities = list(view.identities(entities)) if has_aliases else [([one], []) for one in sorted(entities)]
        names = {name for same, _ in identities for name in same}
        held = [(role.side.opposite, view.at(names, role)) for role in self._roles]
        crowded = []
        for same, given in identities:
            by_value = defaultdict(list)
            for side, triples in held:
                for triple in chain(*map(triples.__getitem__, same)):
                    by_value[triple.end(side)].append(triple)
            if len(by_value) > self.most:
                crowded.append((same, Group(list(by_value.values()), self.most, given)))
        return self._for_members(view, crowded) if self.of_class else (group for _, group in crowded)

    def targets_among(self, nodes: set[str], view: View) -> set[str]:
        if not self.of_class:
            return {node for role in self._roles for node, triples in view.at(nodes, role).items() if triples}
        typings = view.at(nodes, subject_role(RDF.type))
        return {node for node in nodes if any(self._makes_member(typing, view) for typing in typings[node])}

    def _makes_member(self, typing: Fact, view: View) -> bool:
        return self.of_class in with_ancestors([typing.object], view.facts.parents)

    def _for_members(self, view: View, crowded: list[tuple[list[str], Group]]) -> Iterator[Group]:
        typings = view.at((name for same, _ in crowded for name in same), subject_role(RDF.type))
        for same, group in crowded:
            for typing in chain(*map(typings.__getitem__, same)):
                if self._makes_member(typing, view):
                    yield Group(group.options, group.room, [*group.given, typing])


class JointLimits(Rules):
    rule = JointLimit

    @classmethod
    def mine(cls, scope: Scope) -> Self:
        rules = super().mine(scope).rules
        needs_plain = OWL.sameAs in scope.wanted
        return cls([rule for rule in rules if needs_plain or not (isinstance(rule, JointLimit) and rule.is_plain)])
