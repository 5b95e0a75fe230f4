"""Dates as people write them. What cannot be read raises ValueError, with a clause about the value if there is one."""

import re
from datetime import datetime
from functools import cache
from typing import Any

from kgpop.shapes.literals import is_valid
from kgpop.shapes.vocabulary import XSD

DATATYPES = (XSD.date, XSD.dateTime, XSD.dateTimeStamp, XSD.gYear, XSD.gYearMonth)
_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "ru", "zh", "ja"]
_ISO = re.compile(r"(-?\d{4,})(-\d\d)?(-\d\d)?(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
# The parser would pass over these words, and over the era.
_VAGUE = re.compile(
    r"(?i)\b(about|approx\w*|around|circa|ca?\.|before|after|since|until|by|just|um|vers|bce?|b\.c)\W|\bbce?$|[~?]"
)
_LONGEST = 60


def read_date(text: str, datatype: str, *, is_utc: bool) -> str:
    """A lexical form of the datatype. What is more precise than that is cut, and what is less is refused."""
    year, month, day, minute, second, zone = _parts(text)
    if datatype == XSD.gYear:
        return year
    if not month or not (day or datatype == XSD.gYearMonth):
        raise ValueError(f"gives only a {'month' if month else 'year'}, and the relation has whole dates")
    if datatype in (XSD.gYearMonth, XSD.date):
        return year + month + day * (datatype == XSD.date)
    return f"{year}{month}{day}T{minute or '00:00'}{second or ':00'}{zone or 'Z' * is_utc}"


def _parts(text: str) -> tuple[str, ...]:
    if re.fullmatch(r"\d{1,3}", text):
        text = text.zfill(4)
    if not (iso := _ISO.fullmatch(text)):
        iso = _ISO.fullmatch(_in_any_form(text))
    if not iso or len(iso[1].lstrip("-")) > 4 or not is_valid(f"{iso[1]}{iso[2] or '-01'}{iso[3] or '-01'}", XSD.date):
        raise ValueError
    return iso.groups("")


def _in_any_form(text: str) -> str:
    # Without a year of four digits, the parser would take one from the clock.
    if (
        len(text) > _LONGEST
        or len(re.findall(r"(?<![\d+-])\d{4}(?!\d)|(?<=\d-)\d{4}(?![\d:])", text)) != 1
        or _VAGUE.search(text)
    ):
        raise ValueError
    orders = ("YMD",) if re.match(r"\d{4}", text) else ("DMY", "MDY")
    readings = {
        _iso(found.date_obj, found.period) for order in orders if (found := _parser(order).get_date_data(text)).date_obj
    }
    if len(readings) > 1:
        raise ValueError(f"is ambiguous: it may be {' or '.join(sorted(reading[:10] for reading in readings))}")
    if not readings:
        raise ValueError
    return readings.pop()


def _iso(moment: datetime, period: str) -> str:
    return moment.isoformat()[: {"year": 4, "month": 7}.get(period)]


@cache
def _parser(order: str) -> Any:
    from dateparser.date import DateDataParser

    settings = {
        "DATE_ORDER": order,
        "PREFER_LOCALE_DATE_ORDER": False,
        "PARSERS": ["absolute-time"],
        "REQUIRE_PARTS": ["year"],
    }
    return DateDataParser(languages=_LANGUAGES, settings=settings)
