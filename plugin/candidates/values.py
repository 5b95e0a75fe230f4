"""Values that were given as text, as literals of a kind that their relation has in the graph."""

from kgpop.candidates.habits import Habit
from kgpop.candidates.units import converted
from kgpop.loaders import dates
from kgpop.loaders.numbers import read_quantity
from kgpop.shapes.literals import INTEGER_RANGES, NUMBERS, Literal, is_valid
from kgpop.shapes.terms import local_name
from kgpop.shapes.vocabulary import XSD

# Text may stand among numbers or dates only where the graph often has it so.
_USUAL_TEXT = 0.2
_BOOLEANS = {**dict.fromkeys(("true", "yes", "y", "1"), "true"), **dict.fromkeys(("false", "no", "n", "0"), "false")}


def read_value(text: str, habit: Habit, *, may_be_text: bool = True) -> Literal:
    """Raises ValueError with a clause about the value."""
    typed = [suffix[2:] for suffix in habit.suffixes if suffix.startswith("^^")]
    faults: list[str] = []
    for datatype in typed:
        try:
            if is_valid(form := _lexical_form(text, datatype, habit), datatype):
                return Literal(form, f"^^{datatype}")
        except ValueError as error:
            faults += error.args
    as_text = {suffix: share for suffix, share in habit.suffixes.items() if not suffix.startswith("^^")}
    if may_be_text and sum(as_text.values()) >= _USUAL_TEXT:
        alike = (value for value in habit.values if value.suffix in as_text and value.text.lower() == text.lower())
        return min(alike, key=lambda value: value.text != text, default=Literal(text, next(iter(as_text))))
    raise ValueError(faults[0] if faults else f"is not a valid {local_name(typed[0]) if typed else 'value'}")


def _lexical_form(text: str, datatype: str, habit: Habit) -> str:
    if datatype == XSD.boolean:
        return _BOOLEANS.get(text.lower(), text)
    if datatype in dates.DATATYPES:
        if is_valid(text, datatype) and not (datatype == XSD.gYear and len(text.lstrip("-")) > 4):
            return text
        in_utc = [value.text.endswith("Z") for value in habit.values]
        return dates.read_date(text, datatype, is_utc=datatype == XSD.dateTimeStamp or 2 * sum(in_utc) >= len(in_utc))
    # DBpedia has a datatype for each unit.
    is_unit = datatype not in XSD and all(
        is_valid(value.text, XSD.double) for value in habit.values if value.datatype == datatype
    )
    if datatype not in NUMBERS and not is_unit:
        return text
    number, unit = read_quantity(text, is_whole=datatype in INTEGER_RANGES or habit.is_whole)
    if unit:
        number = converted(number, unit, (local_name(datatype),) if is_unit else habit.unit_hints)
    return f"{number.to_integral_value() if number == number.to_integral_value() else number:f}"
