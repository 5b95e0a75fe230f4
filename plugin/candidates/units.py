"""The unit in which a graph keeps a relation's values, and quantities converted to it."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from kgpop.shapes.terms import local_name, text_of
from kgpop.shapes.vocabulary import RDFS

UNIT_PROPERTIES = (
    *(f"<http://qudt.org/schema/qudt/{name}>" for name in ("unit", "hasUnit")),
    *(f"<{scheme}://schema.org/{name}>" for scheme in ("http", "https") for name in ("unitCode", "unitText")),
    "<http://www.ontology-of-units-of-measure.org/resource/om-2/hasUnit>",
)
# The usual codes of QUDT and of UN/CEFACT, which schema.org uses.
_CODES = {
    code: unit
    for unit, codes in {
        "m": "M MTR",
        "cm": "CentiM CMT",
        "mm": "MilliM MMT",
        "km": "KiloM KMT",
        "m**2": "M2 MTK",
        "km**2": "KiloM2 KMK",
        "g": "GM GRM",
        "kg": "KiloGM KGM",
        "s": "SEC",
        "min": "MIN",
        "hour": "HR HUR",
        "degC": "DEG_C CEL",
    }.items()
    for code in codes.split()
}
# `heightInMetres`, `height (m)` or `height_cm`. Most other last words are no unit, or only by chance.
_IN_A_NAME = re.compile(
    r"(?:[a-z]In|[ _]in[ _])([A-Za-z_ ]{2,})$|[(\[]([^()\[\]]+)[)\]]$"
    r"|_(m|[ckm]m|km2|m2|kg|g|s|ft)$|[a-z]([CKM]m|Km2|Kg)$"
)


def unit_hints(relation_name: str, said: list[tuple[str, str]]) -> tuple[str, ...]:
    """What may name a relation's unit, from its properties and values; the surest first."""
    texts = [(link, local_name(value) if value[0] == "<" else text_of([value])[0]) for link, value in said]
    names = [*(text for link, text in texts if link == RDFS.label), relation_name]
    in_names = (found[found.lastindex or 0] for name in names if (found := _IN_A_NAME.search(name)))
    return (*(_CODES.get(text, text) for link, text in texts if link in UNIT_PROPERTIES), *in_names)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def _unit(text: str) -> Any:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", text).strip(" .")
    words = re.sub(r"(?<=m)2$", "**2", re.sub(r"^sq\.? ", "square ", words))
    # Its parser does arithmetic, so it gets nothing but names and small powers.
    for spelling in (words, words.lower()) if re.fullmatch(r"(?:[^\W\d]|[ /%°²³]|\*\*[23](?!\*)){1,60}", words) else ():
        try:
            return _registry().parse_units(spelling)
        except Exception:  # pint raises many kinds of error for text that is no unit
            continue
    return None


def converted(number: Decimal, unit: str, hints: tuple[str, ...]) -> Decimal:
    """Raises ValueError with a clause about the value."""
    target = next((found for hint in hints if (found := _unit(hint)) is not None), None)
    if target is None:
        raise ValueError(f"has the unit {unit}, and the graph does not show the relation's unit")
    if (source := _unit(unit)) is None or not source.is_compatible_with(target):
        raise ValueError(f"has the unit {unit}, which cannot be converted to {target}")
    if source == target:
        return number
    return Decimal(f"{_registry().Quantity(float(number), source).to(target).magnitude:.12g}")
