"""Kinds of value: a relation's objects are entities, texts, numbers, dates or booleans."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgpop.shapes.arrays import Ints, Mask
from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.grading import ENOUGH_CASES, mined_grade, tally_in_words
from kgpop.shapes.kinds.rules import subject_role
from kgpop.shapes.kinds.value_rules import ValueRule, ValueRules, definition_of, shape_of
from kgpop.shapes.ontology import Ontology
from kgpop.shapes.roles import Role
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.values import DATATYPES, KIND_OF, Kind, Values
from kgpop.shapes.vocabulary import OWL, RDFS, SH, XSD

_ALL, _ENTITIES = frozenset(Kind), frozenset([Kind.ENTITY])
_WORDS = dict(zip(Kind, ("an entity", "a text", "a number", "a date", "true or false"), strict=False))


@dataclass(frozen=True, kw_only=True)
class ValueKind(ValueRule):
    name, component = "datatype", SH.DatatypeConstraintComponent

    kinds: frozenset[Kind]
    """Where any literal is allowed, so is Kind.OTHER: a unit can stand for a number."""

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["ValueKind"]:
        role, counts = subject_role(relation), _counts(survey, relation)
        allowed = _declared(survey.ontology, relation)
        if allowed != _ALL:
            yield (declared := cls(role=role, grade=Grade.HARD, kinds=allowed).as_declared(survey))
            allowed = allowed if declared.grade is Grade.HARD else _ALL
        commonest = [Kind(kind) for kind in np.argsort(-counts, kind="stable")]
        found = {}
        for size in range(len(Kind), 0, -1):  # so that the narrowest of each grade stays
            kinds = _completed(frozenset(commonest[:size]))
            tally = int(counts[sorted(_ALL - kinds)].sum()), int(counts.sum())
            if (grade := mined_grade(*tally, hard_from=ENOUGH_CASES)) and not allowed <= kinds:
                found[grade] = cls(role=role, grade=grade, kinds=kinds, grounds=tally_in_words(*tally, "values"))
        yield from found.values()

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "ValueKind":
        barred = {kind for kind in DATATYPES if shape_of(kind) in shape.nodes(SH["not"])}
        barred |= {Kind.ENTITY} if shape.nodes(SH.nodeKind) else set()
        kinds = _ENTITIES if shape.nodes(SH.nodeKind) == [SH.BlankNodeOrIRI] else _ALL - barred
        return cls(role=role, grade=grade, kinds=kinds)

    @property
    def _barred_literals(self) -> list[Kind]:
        return [kind for kind in DATATYPES if kind not in self.kinds and self.kinds != _ENTITIES]

    def constraint(self, prefixes: Prefixes) -> str:
        parts = [f"sh:path {prefixes.path(self.role)}"]
        parts += ["sh:nodeKind sh:BlankNodeOrIRI"] * (self.kinds == _ENTITIES)
        parts += ["sh:nodeKind sh:Literal"] * (Kind.ENTITY not in self.kinds)
        parts += ["sh:not " + ", ".join(map(shape_of, self._barred_literals))] * bool(self._barred_literals)
        return " ; ".join(parts)

    def definitions(self, prefixes: Prefixes) -> list[str]:
        return [definition_of(kind, prefixes) for kind in self._barred_literals]

    @property
    def clue(self) -> str:
        named = [words for kind, words in _WORDS.items() if kind in self.kinds]
        return f"each {self.title} is {' or '.join(named) if named and self.kinds != _ALL - _ENTITIES else 'a literal'}"

    @property
    def clash(self) -> str:
        return f"its object is another kind of value, and {self.words}"

    def rules_out(self, values: Values) -> Mask:
        return np.array([kind not in self.kinds for kind in Kind])[values.kind]


class ValueKinds(ValueRules):
    rule = ValueKind


def _completed(kinds: frozenset[Kind]) -> frozenset[Kind]:
    if kinds <= _ENTITIES:
        return kinds
    return kinds | {Kind.OTHER} | ({Kind.NUMBER} if kinds - _ENTITIES == {Kind.OTHER} else set())


def _counts(survey: Survey, relation: str) -> Ints:
    """Of each kind."""
    if survey.statistics.literal_facts(relation):
        return np.bincount(survey.samples.values(relation).kind, minlength=len(Kind))
    return np.where(np.arange(len(Kind)) == Kind.ENTITY, survey.statistics.facts_of(relation), 0)


def _declared(ontology: Ontology, relation: str) -> frozenset[Kind]:
    ranges, _ = ontology.value_space(relation)
    traits = {trait for name in ranges for trait in ontology.traits(name)}
    if kinds := frozenset(KIND_OF[name] for name in ranges if name in KIND_OF):
        return _completed(kinds)
    if OWL.DatatypeProperty in traits or any(name in XSD or name == RDFS.Literal for name in ranges):
        return _ALL - _ENTITIES
    has_class = any(name in ontology.parents or name in ontology.disjoint for name in ranges)
    return _ENTITIES if has_class or OWL.ObjectProperty in traits else _ALL
