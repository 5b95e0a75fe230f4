"""Numbers as people write them. What cannot be read raises ValueError with a clause about the value."""

import re
import unicodedata
from decimal import Decimal

_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "万": 4, "亿": 8}
_QUANTITY = re.compile(
    r"(?P<currency>[A-Z]{0,2}[$€£¥₹])? ?(?P<sign>[+-]?)"
    r"(?P<digits>\.?\d(?:[\d.,]*\d|[ _'’]\d{3}(?!\d))*+)(?P<power>[eE][+-]?\d{1,2})?"
    rf" ?(?P<scale>{'|'.join(_SCALES)})? ?\(?(?P<unit>[^\W\d][^()]{{0,60}}|[%°$€£¥][A-Z]?)?\)?"
)
# A model repeats what its prompt called the value.
_NO_UNIT = re.compile(r"(?i)number|integer|int|float|decimal|double")


def read_quantity(text: str, *, is_whole: bool) -> tuple[Decimal, str | None]:
    """The number and its unit. `is_whole` tells that the relation counts things, which settles 1,234."""
    text = unicodedata.normalize("NFKC", text.replace("²", "**2").replace("³", "**3")).replace("−", "-")
    if not (parts := _QUANTITY.fullmatch(text)) or re.search(r"\d\d", parts["unit"] or ""):
        return _in_words(text), None
    scale = _SCALES.get(parts["scale"], 0)
    number = Decimal(parts["sign"] + _plain(parts["digits"], is_whole=is_whole and not scale) + (parts["power"] or ""))
    unit = parts["currency"] or (parts["unit"] or "").strip()
    return number.scaleb(scale) if scale else number, None if not unit or _NO_UNIT.fullmatch(unit) else unit


def _plain(digits: str, *, is_whole: bool) -> str:
    """With no mark but a decimal point."""
    if re.fullmatch(r"\d{1,3}([ _'’]\d{3})+([.,]\d+)?", digits):
        return re.sub("[ _'’]", "", digits).replace(",", ".")
    if either_way := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", digits):
        # English is the usual case, but only where the relation's values bear it out.
        if (either_way[1] == ",") != is_whole:
            raise ValueError(
                f"is ambiguous: the {either_way[1]!r} in {digits} may group thousands or start the decimals"
            )
        return digits.replace(",", "")
    if re.fullmatch(r"\d*[.,]?\d+", digits):
        return digits.replace(",", ".")
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"\d{{1,3}}([{group}]\d{{2,3}})*[{group}]\d{{3}}([{point}]\d+)?", digits):
            return digits.replace(group, "").replace(point, ".")
    raise ValueError


def _in_words(text: str) -> Decimal:
    from text_to_num import text2num

    try:
        return Decimal(text2num(text.lower(), "en"))
    except ValueError:
        raise ValueError from None
