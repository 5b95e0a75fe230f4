"""Values that were given as text, as literals of the kind that their relation has in the graph."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

import polars as pl

from kgpop.shapes.literals import INTEGER_RANGES, Literal, is_valid
from kgpop.shapes.terms import frame
from kgpop.shapes.vocabulary import XSD
from kgpop.sparql.graph import Graph

_LARGEST_EXPONENT = 100


@dataclass(frozen=True)
class Habit:
    """What a sample of a relation's triples looks like."""

    suffix: str | None
    """The usual datatype or language of its literals, as written after the closing quote."""
    only_literals: bool
    namespaces: set[str]
    is_utc: bool

    @classmethod
    def sample(cls, graph: Graph, relation: str) -> "Habit":
        rows = graph.select("relation_sample", frame([(relation,)], ("predicate",)))
        literals = [
            term for term in graph.as_written(rows.with_columns(predicate=pl.lit(relation)))["object"] if term[0] == '"'
        ]
        suffixes = Counter(sorted(term.rpartition('"')[2] for term in literals))
        share = len(literals) / max(len(rows), 1)
        spaces = Counter(
            match[1] for term in (*rows["subject"], *rows["object"]) if (match := re.match("<(.*[/#])", term))
        )
        usual = {space for space, count in spaces.items() if count > len(rows) / 4}
        is_utc = 2 * sum('Z"^^' in term for term in literals) > len(literals)
        return cls(suffixes.most_common(1)[0][0] if share > 0.05 else None, share > 0.95, usual, is_utc)

    def literal(self, text: str) -> Literal:
        """It is not well formed if the text is no value of the datatype."""
        value = Literal(text, self.suffix or "")
        if value.datatype in (XSD.dateTime, XSD.dateTimeStamp) and is_valid(text, XSD.date):
            return value._replace(text=f"{text}T00:00:00{'Z' * self.is_utc}")
        if value.datatype == XSD.decimal or value.datatype in INTEGER_RANGES:
            with suppress(InvalidOperation):
                if (number := Decimal(text)).is_finite() and abs(number.adjusted()) < _LARGEST_EXPONENT:
                    return value._replace(text=f"{number:f}")
        return value
