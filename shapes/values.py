"""Objects as kinds of value, and numbers and dates as points on a line."""

import calendar
import math
import re
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from kgpop.shapes.arrays import Floats, Ints, Mask
from kgpop.shapes.columns import matching, take
from kgpop.shapes.literals import NUMBERS, Literal, is_valid
from kgpop.shapes.vocabulary import RDF, XSD


class Kind(IntEnum):
    ENTITY = 0
    TEXT = 1
    NUMBER = 2
    DATE = 3
    BOOLEAN = 4
    OTHER = 5
    """Any other literal, such as one whose datatype is a unit."""


# Stores and people mix the datatypes of one kind freely, so no clue tells those apart.
DATATYPES = {
    Kind.TEXT: (XSD.string, RDF.langString, XSD.normalizedString, XSD.token),
    Kind.NUMBER: tuple(sorted(NUMBERS)),
    Kind.DATE: (XSD.date, XSD.dateTime, XSD.dateTimeStamp, XSD.gYear, XSD.gYearMonth),
    Kind.BOOLEAN: (XSD.boolean,),
}
KIND_OF = {datatype: kind for kind, datatypes in DATATYPES.items() for datatype in datatypes}
_DATE = re.compile(r"(-?\d+)(?:-(\d\d)(?!:))?(?:-(\d\d)(?!:))?(?:T(\d\d):(\d\d):([\d.]+))?(?:Z|([+-]\d\d):(\d\d))?")
_MOMENT = 1e-10


class Value(NamedTuple):
    kind: Kind
    start: float = math.nan
    end: float = math.nan
    """A date is in years, and lasts from its start to its end. So 1950 is neither before nor after 1950-06-01."""

    def is_after(self, other: "Value") -> bool:
        return self.kind == other.kind and self.start > other.end


@lru_cache(1 << 16)
def value_of(term: str) -> Value:
    if term[0] != '"':
        return Value(Kind.ENTITY)
    literal = Literal.parse(term)
    kind = KIND_OF.get(literal.datatype, Kind.OTHER) if is_valid(literal.text, literal.datatype) else Kind.OTHER
    if kind is Kind.NUMBER:
        return Value(kind, float(literal.text), float(literal.text))
    return Value(kind, *_period(literal.text)) if kind is Kind.DATE else Value(kind)


def _period(text: str) -> tuple[float, float]:
    parts = _DATE.fullmatch(text)
    assert parts
    year, month, day, hour, minute, second, zone_hours, zone_minutes = parts.groups()
    like_year = 2000 + int(year) % 400  # the calendar repeats, and Python's has no year 0
    length, first = 365 + calendar.isleap(like_year), date(like_year, int(month or 1), int(day or 1))
    start: float = first.timetuple().tm_yday - 1
    days = 0 if hour else 1 if day else calendar.monthrange(like_year, first.month)[1] if month else length
    if hour:
        zone = int(zone_hours) * 60 + int(zone_hours[0] + zone_minutes) if zone_hours else 0
        start += (int(hour) * 60 + int(minute) - zone + float(second) / 60) / 1440
    return int(year) + start / length, int(year) + (start + days) / length - _MOMENT * bool(days)


@dataclass(frozen=True)
class Values:
    """A `Value` for each of some terms."""

    terms: pl.Series
    kind: Ints
    start: Floats
    end: Floats

    @classmethod
    def of(cls, terms: pl.Series) -> "Values":
        columns = np.full((len(terms), 3), np.nan)
        columns[:, 0] = np.where(matching(terms, '^"'), Kind.TEXT, Kind.ENTITY)
        if len(typed := np.flatnonzero(matching(terms, '^".*>$'))):
            columns[typed] = list(map(value_of, take(terms, typed).to_list()))
        return cls(terms, columns[:, 0].astype(np.int64), columns[:, 1], columns[:, 2])

    def __len__(self) -> int:
        return len(self.kind)

    def __getitem__(self, rows: Ints) -> "Values":
        return Values(take(self.terms, rows), self.kind[rows], self.start[rows], self.end[rows])

    def is_a(self, kind: Kind) -> Mask:
        return np.asarray(self.kind == kind)
