"""The subject or the object of a statement, from its text to a term."""

import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kgpop.candidates.finder import Finder, backed_by
from kgpop.candidates.index import Hit
from kgpop.candidates.names import Names
from kgpop.candidates.placeholders import is_missing, is_reference, is_schema_word
from kgpop.candidates.values import read_value
from kgpop.loaders.evident import evident_value
from kgpop.shapes.literals import Literal
from kgpop.shapes.names import Likeness, Name, tidy, unwrapped
from kgpop.shapes.roles import Side
from kgpop.shapes.terms import LITERAL, NAME, PREFIXED, as_iri
from kgpop.shapes.vocabulary import TYPES

_LONGEST_NEW_NAME = 150
_LONGEST_CLASS_NAME = 40


class End(NamedTuple):
    term: str
    type: str | None = None
    id: str | None = None


class Failure(NamedTuple):
    kind: str
    """What the summary counts it under: `names`, `relations`, `values` or `records`."""
    cause: str


Reading = str | tuple[str, ...] | Name | Failure
"""A term, the entities that it may be, a name that matches nothing, or why it cannot be used."""


class EndReader:
    """It remembers its answers, so it serves one batch."""

    def __init__(self, names: Names) -> None:
        self._schema, self._habits, self.finder = names.schema, names.habits, Finder(names)
        self._read = cache(self._read_anew)

    def read(self, end: End, relation: str, side: Side, sentence: str | None) -> Reading:
        if not isinstance(found := self._read(end, relation, side), list):
            return found
        if not (hits := backed_by(found, sentence)):
            return self._unmatched(_clean(end.term), relation, side)
        terms = self.finder.narrowed(tuple(sorted({hit.term for hit in hits})), end.type)
        return terms[0] if len(terms) == 1 else terms

    def rejoined(self, subject: End, value: End, relation: str) -> tuple[End, End]:
        """A parser of `area(Austin, Texas, 704)` may have cut at the first comma."""
        if ", " not in value.term or not subject.term[0] == value.term[0] == NAME:
            return subject, value
        parts = value.term.removeprefix(NAME).split(", ", 3)
        for cut in range(len(parts) - 1, 0, -1):
            longer = ", ".join((subject.term, *parts[:cut]))
            if self._is_name(longer, relation) and not self._is_name(value.term, relation):
                return subject._replace(term=longer), value._replace(term=NAME + ", ".join(parts[cut:]))
        return subject, value

    def _is_name(self, term: str, relation: str) -> bool:
        return any(hit.likeness <= Likeness.SPELLING for hit in self.finder.hits(_clean(term), relation))

    def _read_anew(self, end: End, relation: str, side: Side) -> Reading | list[Hit]:
        if not end.term.startswith(NAME):
            return self._individual(end.term, relation, side)
        text, habit = _clean(end.term), self._habits[relation] if side is Side.OBJECT else None
        if habit and not habit.takes_entities:
            return self._value(text, relation)
        if term := as_iri(text) or (end.id and self.finder.by_id(end.id, relation)):
            return self._individual(term, relation, side)
        if habit and habit.prefers_literals:
            with suppress(ValueError):
                return str(read_value(text, habit, may_be_text=False))
        if hits := self.finder.entities(text, relation, side):
            return hits
        if habit and habit.is_unknown and re.fullmatch(LITERAL, quoted := end.term.removeprefix(NAME)):
            return _placeholder(side, "values") if is_missing(text) else str(Literal.parse(quoted))
        return self._unmatched(text, relation, side)

    def _individual(self, term: str, relation: str, side: Side) -> Reading:
        if term in self._schema.terms and not self.finder.takes_schema(relation, side):
            return Failure("names", f"its {side.name.lower()} is a class or a property, not an individual")
        return term

    def _value(self, text: str, relation: str) -> Reading:
        habit = self._habits[relation]
        if self._is_placeholder(text, relation) and all(value.text != text for value in habit.values):
            return _placeholder(Side.OBJECT, "values")
        try:
            value = read_value(text, habit)
        except ValueError as error:
            return Failure("values", f"its object {error}")
        # The name of a class is a value only where the graph has such values, as for titles.
        is_class_name = not value.suffix.startswith("^^") and self._is_class_name(text)
        if is_class_name and not any(self._is_class_name(other.text) for other in habit.values):
            return _placeholder(Side.OBJECT, "values")
        return str(value)

    def _is_placeholder(self, text: str, relation: str) -> bool:
        return is_missing(text) or is_schema_word(text) or self.finder.echoes(text, relation)

    def _is_class_name(self, text: str) -> bool:
        return len(text) < _LONGEST_CLASS_NAME and self.finder.class_named(text) is not None

    def _unmatched(self, text: str, relation: str, side: Side) -> Reading:
        habit = self._habits[relation] if side is Side.OBJECT else None
        if habit and habit.takes_literals and not isinstance(value := self._value(text, relation), Failure):
            return value
        if self._is_placeholder(text, relation):
            return _placeholder(side, "names")
        if habit and relation in TYPES[:2]:
            cause = "matches no class of the graph"
        elif is_reference(text):
            cause = "refers to something without naming it"
        elif self.finder.names_schema(text, relation):
            cause = "names a class or a property, not an individual"
        elif evident := evident_value(text):
            if habit and habit.is_unknown:
                return str(evident)
            cause = "is a value, and matches no entity of the graph"
        elif re.fullmatch(PREFIXED, text):
            cause = f"has the unknown prefix {text.partition(':')[0]}:"
        elif len(text) > _LONGEST_NEW_NAME:
            cause = "is too long for a name"
        else:
            return Name.parse(text)
        return Failure("names", f"its {side.name.lower()} {cause}")


def as_plain_iri(term: str) -> str | None:
    """The term for a name that is an IRI without its brackets."""
    return as_iri(_clean(term)) if term[0] == NAME else None


def _clean(term: str) -> str:
    text = term.removeprefix(NAME)
    text = unwrapped(tidy(Literal.parse(text).text if re.fullmatch(LITERAL, text) else text))
    # A parser of `relation(subject, object (note))` strips both closing brackets.
    return text + ")" if re.fullmatch(r"[^()]*\w ?\(\w[^()]*", text) else text


def _placeholder(side: Side, kind: str) -> Failure:
    return Failure(kind, f"its {side.name.lower()} is a placeholder for a missing value")
