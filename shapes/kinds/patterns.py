"""Patterns: what a declared datatype asks of how a value is written."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from kgpop.shapes.arrays import Mask
from kgpop.shapes.kinds.base import Grade
from kgpop.shapes.kinds.rules import subject_role
from kgpop.shapes.kinds.value_rules import ValueRule, ValueRules
from kgpop.shapes.literals import INTEGER_RANGES
from kgpop.shapes.ontology import Facet
from kgpop.shapes.roles import Role
from kgpop.shapes.shape_graph import Shape
from kgpop.shapes.survey import Survey
from kgpop.shapes.terms import literal, text_of
from kgpop.shapes.turtle import Prefixes
from kgpop.shapes.values import Values
from kgpop.shapes.vocabulary import SH, XSD

_WHOLE = r"^[+-]?\d+(\.0*)?$"
_FORMS = {
    XSD.pattern: "^({})$",
    XSD.length: r"^[\s\S]{{{}}}$",
    XSD.minLength: r"^[\s\S]{{{},}}$",
    XSD.maxLength: r"^[\s\S]{{0,{}}}$",
}


@dataclass(frozen=True, kw_only=True)
class Pattern(ValueRule):
    name, component = "pattern", SH.PatternConstraintComponent

    pattern: str

    @classmethod
    def mine(cls, survey: Survey, relation: str) -> Iterator["Pattern"]:
        ranges, facets = survey.ontology.value_space(relation)
        for pattern in filter(None, [*map(pattern_of, facets), _WHOLE * bool(ranges & INTEGER_RANGES.keys())]):
            yield cls(role=subject_role(relation), grade=Grade.HARD, pattern=pattern).as_declared(survey)

    @classmethod
    def read(cls, shape: Shape, role: Role, grade: Grade) -> "Pattern":
        if not _is_valid(pattern := shape[SH.pattern].text):
            raise ValueError
        return cls(role=role, grade=grade, pattern=pattern)

    def constraint(self, prefixes: Prefixes) -> str:
        return f"sh:path {prefixes.path(self.role)} ; sh:pattern {literal(self.pattern)}"

    @property
    def clue(self) -> str:
        return f"each {self.title} " + ("is a whole number" if self.pattern == _WHOLE else f"matches {self.pattern}")

    @property
    def clash(self) -> str:
        return f"its value has another form, and {self.words}"

    def rules_out(self, values: Values) -> Mask:
        return np.array([not re.search(self.pattern, text) for text in text_of(values.terms)], dtype=bool)


class Patterns(ValueRules):
    rule = Pattern


def pattern_of(facet: Facet) -> str | None:
    pattern = _FORMS[facet.name].format(*text_of([facet.bound])) if facet.name in _FORMS else None
    return pattern if pattern and _is_valid(pattern) else None


def _is_valid(pattern: str) -> bool:
    """XSD can subtract one set of characters from another, which Python would read as something else."""
    with suppress(re.error, OverflowError):
        return "-[" not in re.sub(r"\]-\[", "", pattern) and bool(re.compile(pattern))
    return False
