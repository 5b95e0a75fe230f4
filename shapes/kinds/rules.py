"""The kinds of clue that are a list of rules, each about a few relations and each with a shape of its own."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import ClassVar, Self

import numpy as np

from kgpop.shapes.arrays import Ints, Mask
from kgpop.shapes.kinds.base import UNLIMITED, Clashes, ClueKind, Grade, Rivalry, Wording
from kgpop.shapes.kinds.groups import Group, View
from kgpop.shapes.neighbourhood import Neighbourhood
from kgpop.shapes.roles import Fact, Role, Side
from kgpop.shapes.shape_graph import Shape, ShapeGraph
from kgpop.shapes.survey import Scope, Survey
from kgpop.shapes.terms import digest, literal, local_name, mint
from kgpop.shapes.triples import Triples
from kgpop.shapes.turtle import NO_PREFIXES, Prefixes, parse_turtle
from kgpop.shapes.vocabulary import KGP, MINED_SHAPES, RDF, RDFS, SH, is_bookkeeping

_REMARKS = (RDF.type, RDFS.comment, SH.message, SH.deactivated, SH.name, SH.description)


@dataclass(frozen=True, kw_only=True)
class Rule(ABC):
    """A triple can break it alone, which `broken` tells, or with others, which `groups` tells."""

    name: ClassVar[str]
    component: ClassVar[str]
    concerns: ClassVar[tuple[str, ...]] = ()
    """The relations such as rdf:type whose candidates can break any rule of the kind."""

    role: Role
    grade: Grade
    grounds: str = field(default="", compare=False)
    """Its evidence, in words."""
    stated_as: str | None = field(default=None, compare=False)
    """The shape that it was read from..."""
    message: str | None = field(default=None, compare=False)
    """...and what the user has that say."""

    @classmethod
    @abstractmethod
    def mine(cls, survey: Survey, relation: str) -> Iterable["Rule"]:
        """All that a triple of the relation can break."""

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "Rule":
        """The rule that a shape seems to state, or a LookupError or ValueError. The caller checks the rest."""
        return cls(role=role, grade=grade)

    @abstractmethod
    def constraint(self, prefixes: Prefixes) -> str: ...

    def targets(self, prefixes: Prefixes) -> str:
        return prefixes.target(self.role)

    def definitions(self, prefixes: Prefixes) -> Sequence[str]:
        """What its shape refers to, in Turtle."""
        return ()

    @property
    @abstractmethod
    def clue(self) -> str: ...

    @property
    def clash(self) -> str:
        return f"it conflicts with the graph, as {self.words}"

    @property
    def relations(self) -> Collection[str]:
        return (self.role.relation,)

    def broken(self, triples: Triples, facts: Neighbourhood) -> Mask:
        """For triples of its role's relation."""
        return np.zeros(len(triples), dtype=bool)

    def narrowed(self, view: View) -> View:
        """With at least those candidates that are in any of its groups."""
        return view

    def groups(self, view: View) -> Iterable[Group]:
        return ()

    def suspects(self, view: View) -> set[str]:
        """In a view of a whole graph: some nodes, among them all that its shape objects to."""
        own = view.triples[view.rows_of(self.role.relation)]
        triples = view.facts.numbering.facts(own[self.broken(own, view.facts)])
        together = (triple for group in self.groups(view) for triple in chain(group.given, *group.options))
        return {triple.end(self.role.side) for triple in triples} | {one.end(side) for one in together for side in Side}

    def targets_among(self, nodes: set[str], view: View) -> set[str]:
        return {node for node, triples in view.at(nodes, self.role).items() if triples}

    @property
    def words(self) -> str:
        return self.message or self.clue

    @property
    def title(self) -> str:
        return local_name(self.role.relation)

    @cached_property
    def shape(self) -> str:
        base = f"{MINED_SHAPES.base}{digest(self.targets(NO_PREFIXES) + self.constraint(NO_PREFIXES), 8)}:"
        return self.stated_as or f"<{mint(base, f'{self.title}-{self.name}-{self.grade.name}'.lower())}>"

    def turtle(self, prefixes: Prefixes) -> str:
        constraint = self.constraint(prefixes)
        kind = "sh:PropertyShape" if constraint.startswith("sh:path") else "sh:NodeShape"
        return (
            f'{self.shape} a {kind} ; kgp:clue "{self.name}" ;\n'
            f"  rdfs:comment {literal(f'{self.clue}; {self.grounds}')} ;\n"
            f"  {self.targets(prefixes)} ; sh:severity {prefixes.shorten(self.grade.severity)} ;\n"
            f"  {constraint} .\n"
        )


@dataclass(frozen=True)
class Rules(ClueKind):
    """A clue's detail is the number of its rule."""

    rule: ClassVar[type[Rule]]
    is_partial = True

    rules: Sequence[Rule] = ()

    @classmethod
    def mine(cls, scope: Scope) -> Self:
        def is_listed(rule: Rule) -> bool:
            counted = [name for name in rule.relations if name in scope.survey.statistics.numbers]
            return bool(counted) and scope.ruled.issuperset(counted)

        is_concerned = any(name in scope.wanted for name in cls.rule.concerns)
        relations = sorted(set(scope.relations if is_concerned else scope.wanted) - scope.ruled)
        cls.prepare(scope.survey, [name for name in relations if not is_bookkeeping(name)])
        found = dict.fromkeys(rule for name in relations for rule in cls._of(scope.survey, name))
        return cls(sorted((rule for rule in found if not is_listed(rule)), key=lambda rule: rule.shape))

    @classmethod
    def prepare(cls, survey: Survey, relations: list[str]) -> None:
        """Fetch in one go what mining these will need."""

    @classmethod
    def _of(cls, survey: Survey, relation: str) -> list[Rule]:
        return survey.kept((cls, relation), lambda: list(cls.rule.mine(survey, relation)))

    def shacl(self, prefixes: Prefixes) -> Iterator[tuple[Role, str]]:
        for rule in self.rules:
            yield from ((rule.role, text) for text in (*rule.definitions(prefixes), rule.turtle(prefixes)))

    @classmethod
    def read(cls, shapes: ShapeGraph) -> Self | None:
        """A shape is taken if its rule would be written just so. One that a user has added to is left to pySHACL."""
        seeming = []
        for node in shapes.targeted:
            if shapes.one(node, KGP.clue) == f'"{cls.rule.name}"' and not shapes.uses[node]:
                shape = Shape(shapes, node)
                with suppress(LookupError, ValueError):
                    rule = cls.rule.read(shape, shape.first_role, Grade.from_severity(shape[SH.severity].node))
                    seeming.append(replace(rule, stated_as=node, message=shapes.message(node)))
        if not seeming:
            return None
        texts = dict.fromkeys(text for _, text in cls(seeming).shacl(NO_PREFIXES))
        written = ShapeGraph(parse_turtle(NO_PREFIXES.header() + "".join(texts)))
        outline = partial(ShapeGraph.outline, skipping=_REMARKS)
        rules = [rule for rule in seeming if outline(shapes, rule.shape) == outline(written, rule.shape)]
        for rule in rules:
            shapes.about[rule.shape].clear()
        return cls(rules)

    @cached_property
    def named_relations(self) -> list[str]:
        return [name for name in self._numbers if not is_bookkeeping(name)]

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        """Of the rules that bear on each relation."""
        numbers = defaultdict(list)
        for number, rule in enumerate(self.rules):
            for name in rule.relations:
                numbers[name].append(number)
        return dict(numbers)

    def _bearing_on(self, view: View, grade: Grade) -> list[tuple[int, Rule]]:
        names = (view.facts.numbering.relations[n] for n in (view.triples.by_relation if self.rules else ()))
        numbers = sorted({number for name in names for number in self._numbers.get(name, ())})
        return [(number, self.rules[number]) for number in numbers if self.rules[number].grade is grade]

    def clashes(self, triples: Triples, facts: Neighbourhood, grade: Grade = Grade.HARD) -> Clashes:
        view, parts = View(triples, facts), []
        for number, rule in self._bearing_on(view, grade):
            own = facts.numbering.numbers.get(rule.role.relation, -1)
            rows = view.rows_of(rule.role.relation)
            rows = rows[rule.broken(triples[rows], facts)] if len(rows) else rows
            near = rule.narrowed(view)
            if together := {row for one in rule.groups(near) for at, _ in near.clashes(one) for row in near.rows(at)}:
                rows = np.union1d(rows, list(together))
            if len(rows):
                role = 2 * triples.relation[rows] + rule.role.side * (triples.relation[rows] == own)
                # A limit or an exclusion that is broken too says it more plainly, and is named first.
                parts.append(np.stack(np.broadcast_arrays(rows, role, number, UNLIMITED)))
        return Clashes(*np.hstack(parts)) if parts else Clashes()

    def rivalry(self, triples: Triples, facts: Neighbourhood, grade: Grade = Grade.HARD) -> Rivalry:
        view = View(triples, facts)
        seats = {
            (tuple(sorted(near.rows(member)[0] for member in members)), room): number
            for number, rule in self._bearing_on(view, grade)
            for near in [rule.narrowed(view)]
            for group in rule.groups(near)
            for members, room in near.seats(group)
        }
        if not seats:
            return Rivalry()
        takers, room = zip(*seats, strict=True)
        seat = np.repeat(np.arange(len(seats)), list(map(len, takers)))
        role = 2 * triples.relation[[rows[0] for rows in takers]]
        return Rivalry(np.concatenate(takers), seat, role, np.array(room), np.array(list(seats.values())))

    def conflicts(self, triples: Triples, role: Ints, detail: Ints, facts: Neighbourhood) -> list[list[Fact]]:
        found = [set[Fact]() for _ in detail]
        for number in set(detail.tolist()):
            rows = np.flatnonzero(detail == number)
            view = View(triples[rows], facts)
            for group in self.rules[number].groups(view):
                for triple, others in view.clashes(group):
                    found[rows[view.rows(triple)[0]]].update(others)
        return list(map(sorted, found))

    def wording(self, role: int, detail: int, facts: Neighbourhood) -> Wording:
        rule = self.rules[detail]
        return Wording(rule.words, rule.clash, rule.shape, rule.component, rule.grade.severity)

    def counts(self, grade: Grade) -> dict[str, int]:
        graded = Counter(rule.grade for rule in self.rules)
        return {self.rule.name: graded[grade]} if self.rules else {}


def subject_role(relation: str) -> Role:
    return Role(relation, Side.SUBJECT)
