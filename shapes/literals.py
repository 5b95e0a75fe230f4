"""Literals: their parts, which of them are well formed, and which stand for the same value."""

import calendar
import re
from decimal import Context, Decimal
from typing import NamedTuple

import polars as pl
import pyoxigraph as ox

from kgpop.shapes.columns import replaced, those_matching
from kgpop.shapes.terms import local_name, nodes
from kgpop.shapes.vocabulary import RDF, XSD

INTEGER_RANGES: dict[str, tuple[int | None, int | None]] = {
    XSD.integer: (None, None),
    XSD.nonNegativeInteger: (0, None),
    XSD.positiveInteger: (1, None),
    XSD.nonPositiveInteger: (None, 0),
    XSD.negativeInteger: (None, -1),
    **{
        datatype: bounds
        for name, bits in (("byte", 8), ("short", 16), ("int", 32), ("long", 64))
        for datatype, bounds in (
            (XSD[name], (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)),
            (XSD[f"unsigned{name.title()}"], (0, 2**bits - 1)),
        )
    },
}
NUMBERS = frozenset((*INTEGER_RANGES, XSD.decimal, XSD.double, XSD.float))

_DECIMAL = r"[+-]?(\d+(\.\d*)?|\.\d+)"
_YEAR, _MONTH, _DAY = (
    r"(?P<year>-?(0\d{3}|[1-9]\d{3,15}))",
    r"(?P<month>0[1-9]|1[0-2])",
    r"(?P<day>0[1-9]|[12]\d|3[01])",
)
_TIME = r"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?|24:00:00(\.0+)?)"
_ZONE = r"(Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))"
_MONTHS, _SECONDS = r"(\d+Y)?(\d+M)?", r"(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?"
_FORMS = {
    datatype: re.compile(form, re.ASCII)
    for datatype, form in {
        **dict.fromkeys(INTEGER_RANGES, r"[+-]?\d{1,4000}"),
        **dict.fromkeys((XSD.double, XSD.float), rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN"),
        XSD.decimal: _DECIMAL,
        XSD.boolean: "true|false|1|0",
        XSD.date: f"{_YEAR}-{_MONTH}-{_DAY}{_ZONE}?",
        XSD.dateTime: f"{_YEAR}-{_MONTH}-{_DAY}T{_TIME}{_ZONE}?",
        XSD.dateTimeStamp: f"{_YEAR}-{_MONTH}-{_DAY}T{_TIME}{_ZONE}",
        XSD.time: f"{_TIME}{_ZONE}?",
        XSD.gYear: f"{_YEAR}{_ZONE}?",
        XSD.gYearMonth: f"{_YEAR}-{_MONTH}{_ZONE}?",
        XSD.gMonth: f"--{_MONTH}{_ZONE}?",
        XSD.gMonthDay: f"--{_MONTH}-{_DAY}{_ZONE}?",
        XSD.gDay: f"---{_DAY}{_ZONE}?",
        XSD.duration: f"-?P(?=.){_MONTHS}{_SECONDS}",
        XSD.yearMonthDuration: f"-?P(?=.){_MONTHS}",
        XSD.dayTimeDuration: f"-?P(?=.){_SECONDS}",
        XSD.hexBinary: "([0-9A-Fa-f]{2})*",
        XSD.base64Binary: "(([A-Za-z0-9+/] ?){4})*(([A-Za-z0-9+/] ?){3}=|([A-Za-z0-9+/] ?){2}= ?=)?",
        XSD.language: "[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*",
        XSD.normalizedString: r"[^\t\n\r]*",
        XSD.token: r"(\S+( \S+)*)?",
        **dict.fromkeys((RDF.langString, RDF.dirLangString), "(?!)"),  # they need a language
    }.items()
}


class Literal(NamedTuple):
    text: str
    suffix: str
    """The datatype or language as it is written after the closing quote."""

    @classmethod
    def parse(cls, term: str) -> "Literal":
        text, _, suffix = term[1:].rpartition('"')
        return cls(next(nodes([f'"{text}"'])).value if "\\" in text else text, suffix)  # type: ignore[union-attr]

    @property
    def datatype(self) -> str:
        return self.suffix[2:] if self.suffix.startswith("^^") else XSD.string

    def __str__(self) -> str:
        return str(ox.Literal(self.text)) + self.suffix

    @property
    def fault(self) -> str | None:
        """Why the literal is not well formed, if it is not."""
        if self.suffix.startswith("@"):
            return None if _is_language(self.suffix[1:]) else "has a language tag that is not well formed"
        return None if is_valid(self.text, self.datatype) else f"is not a valid {local_name(self.datatype)}"


def is_valid(text: str, datatype: str) -> bool:
    """Whether the text is a lexical form of the datatype. Any text is one of a datatype that is not XSD's."""
    if datatype not in _FORMS:
        return True
    if not (match := _FORMS[datatype].fullmatch(text)):
        return False
    if datatype in INTEGER_RANGES:
        low, high = INTEGER_RANGES[datatype]
        return (low is None or low <= int(text)) and (high is None or int(text) <= high)
    if {"month", "day"} <= (date := match.groupdict()).keys():
        year_in_cycle = 2000 + int(date.get("year", 0)) % 400
        return int(date["day"]) <= calendar.monthrange(year_in_cycle, int(date["month"]))[1]
    return True


def _is_language(tag: str) -> bool:
    try:
        ox.Literal("", language=re.sub("--(ltr|rtl)$", "", tag))
    except ValueError:
        return False
    return True


def canonical(column: pl.Series) -> pl.Series:
    """One spelling for each value: Oxigraph's, in which `"01"^^xsd:int` is `1` and `9.90` is `9.9`."""
    typed = those_matching(column, r'^".*>$')
    if not typed:
        return column
    store, relation = ox.Store(), ox.NamedNode("a:a")
    store.extend(ox.Quad(ox.NamedNode(f"a:{n}"), relation, node) for n, node in enumerate(nodes(typed)))
    return replaced(column, {typed[int(str(quad.subject)[3:-1])]: str(quad.object) for quad in store})


def by_value(column: pl.Series) -> pl.Series:
    """One text for each value, whatever its datatype: 5 is 5.0, and a day is its midnight."""
    column = canonical(column)
    return replaced(column, {term: _value(Literal.parse(term)) or term for term in those_matching(column, r'^".*>$')})


def _value(literal: Literal) -> str | None:
    text, datatype = literal.text, literal.datatype
    if datatype in NUMBERS and re.fullmatch(rf"{_DECIMAL}([eE][+-]?\d{{1,3}})?", text):
        return str(Literal(str(Decimal(text).normalize(Context(prec=len(text)))), f"^^{XSD.decimal}"))
    if datatype in (XSD.date, XSD.dateTime) and (day := re.fullmatch(r"(-?\d+-\d\d-\d\d)(T00:00:00)?Z?", text)):
        return str(Literal(day[1], f"^^{XSD.date}"))
    return None
