"""How much of its triple each statement's text shows, in any script."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from kgpop.loaders.statements import GIVEN_NAMES
from kgpop.shapes.arrays import Floats
from kgpop.shapes.literals import Literal
from kgpop.shapes.names import name_words
from kgpop.shapes.terms import TRIPLE, local_name

_FILLERS = frozenset(("the", "of", "a", "an", "and", "in", "is", "was", "has", "to", "by"))
# Words are compared by their first letters, as most languages inflect the last.
_STEM = 5
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_NUMBER_MARKS = re.compile(r"(?<=\d)(,(?=\d{3}\b)|\.0+\b)")
_ID = re.compile(r"[^\W\d]{0,2}[._]?\d\w*|\w+[_:-]\d{4,}")


@dataclass(frozen=True)
class Shown:
    """By statement. All are 0 without a text, or without a name for each end."""

    checked: Floats
    ends: Floats
    """The share of the words of the less visible end that the text has."""
    relation: Floats
    in_order: Floats
    """1 where the subject comes before the object."""


def shown_by_texts(statements: pl.DataFrame, labels: dict[str, list[str]]) -> Floats:
    """The fields of `Shown`. A term goes by the name that it was given, or else by its labels and its IRI."""
    stems = cache(_stems)

    @cache
    def places(text: str) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for place, stem in enumerate(_stems(text)):
            found.setdefault(stem, []).append(place)
        return found

    @cache
    def names(term: str, given: str | None) -> list[list[str]]:
        worded = (stems(name) for name in ([given] if given else _names(term, labels)))
        return [[stem for stem in name if stem not in _FILLERS] or name for name in worded if name]

    def shown(text: str | None, *terms: str) -> tuple[float, ...]:
        parts = list(map(names, terms[:3], terms[3:])) if text else []
        if not (text and parts[0] and parts[2]):
            return 0, 0, 0, 0
        (subject, first), (relation, _), (value, last) = (_best_match(part, places(text)) for part in parts)
        return 1, min(subject, value), relation, bool(first and last and first[0] < last[-1])

    table = np.array([shown(*row) for row in statements.select("text", *TRIPLE, *GIVEN_NAMES).iter_rows()], dtype=float)
    return table.reshape(-1, 4).T


def _names(term: str, labels: dict[str, list[str]]) -> list[str]:
    if term[0] == '"':
        return [re.sub(r"(?<=^\d{4})-\d\d-\d\d.*", "", Literal.parse(term).text)]  # only its year is spelled one way
    own = [] if _ID.fullmatch(name := local_name(term)) else [name]
    return [re.sub(r"[ _]\(.*|,[ _].*", "", name) for name in (*labels.get(term, ()), *own)]


def _stems(text: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    spaced = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", _NUMBER_MARKS.sub("", text))
    return [word if word.isdigit() else word[:_STEM] for word in name_words(spaced)]


def _best_match(names: list[list[str]], places: dict[str, list[int]]) -> tuple[float, list[int]]:
    """The greatest share of a name's words that are there, and where its rarest one stands."""
    matches = (([places[stem] for stem in name if stem in places], len(name)) for name in names)
    return max(((len(found) / size, min(found, key=len, default=[])) for found, size in matches), default=(0, []))
