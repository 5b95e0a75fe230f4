"""Values that show themselves to be values, where no relation tells their datatype."""

import re
from functools import lru_cache

from kgpop.loaders.dates import read_date
from kgpop.loaders.numbers import read_quantity
from kgpop.shapes.literals import Literal, is_valid
from kgpop.shapes.vocabulary import XSD

_AS_PROGRAMS_WRITE = (XSD.integer, XSD.decimal, XSD.date, XSD.dateTime)
_GROUPED_NUMBER = re.compile(r"[+-]?\d+([.,]\d+|[ '’\u00a0\u202f]\d{3})+")
_DATE_IN_DIGITS = re.compile(
    r"\d\d?[./-]\d\d?[./-]\d{4}|\d{4}[./年]\d\d?[./月]\d\d?日?|\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?"
)
_DATE_IN_WORDS = re.compile(r"(\d\d?(\w\w|\.)?[ -][^\W\d]{3,}\.?|[^\W\d]{3,}\.? \d\d?(\w\w)?),?[ -]\d{4}")


def evident_value(text: str) -> Literal | None:
    """The literal for text that can only be a number or a date. One that is ambiguous stays text."""
    if not text[-1:].isdigit() and not text.endswith(("Z", "日")):
        return None
    if re.fullmatch(r"0\d+", text):  # a code, such as a postcode
        return Literal(text, "")
    return _typed(text) or _as_people_write(text)


def _typed(text: str) -> Literal | None:
    return next((Literal(text, f"^^{datatype}") for datatype in _AS_PROGRAMS_WRITE if is_valid(text, datatype)), None)


@lru_cache(1 << 16)
def _as_people_write(text: str) -> Literal | None:
    try:
        if _DATE_IN_DIGITS.fullmatch(text) or _DATE_IN_WORDS.fullmatch(text):
            return _typed(read_date(text, XSD.dateTime if ":" in text else XSD.date, is_utc=False))
        return _typed(f"{read_quantity(text, is_whole=False)[0]:f}") if _GROUPED_NUMBER.fullmatch(text) else None
    except ValueError:
        return None if _DATE_IN_WORDS.fullmatch(text) else Literal(text, "")
