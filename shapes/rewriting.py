"""SHACL on a store that rewrites literals. It compares terms, and Oxigraph keeps only their values."""

import re

import polars as pl

from kgpop.shapes.literals import INTEGER_RANGES, Literal, canonical
from kgpop.shapes.terms import frame, local_name, text_of
from kgpop.shapes.turtle import parse_turtle
from kgpop.shapes.vocabulary import SH, XSD

_MOST_DECIMALS = 10
_STORED_AS = {
    **{
        datatype: f"{SH.datatype} {XSD.integer}"
        + f" ; {SH.minInclusive} {low}" * (low is not None)
        + f" ; {SH.maxInclusive} {high}" * (high is not None)
        for datatype, (low, high) in INTEGER_RANGES.items()
        if datatype != XSD.integer
    },
    XSD.dateTimeStamp: f'{SH.datatype} {XSD.dateTime} ; {SH.pattern} "(Z|[+-]..:..)$"',
}


def as_stored(triples: pl.DataFrame) -> pl.DataFrame:
    return triples.with_columns(canonical(triples["object"]))


def shapes_as_stored(shapes: pl.DataFrame) -> pl.DataFrame:
    """The shapes, such that a value passes if it would in one of the spellings that the store does not tell apart."""
    narrow = _narrow_datatypes(shapes)
    choices = [
        parse_turtle(f"<a:a> {SH['or']} ([ {SH.datatype} {datatype} ] [ {_STORED_AS[datatype]} ]) .").with_columns(
            pl.col("subject").replace("<a:a>", shape)
        )
        for shape, _, datatype in narrow.rows()
    ]
    return pl.concat([as_stored(shapes.join(narrow, on=shapes.columns, how="anti")), *choices])


def results_as_stated(results: pl.DataFrame, shapes: pl.DataFrame) -> pl.DataFrame:
    """The results of `shapes_as_stored`, in the terms of the shapes as the user wrote them."""
    narrow = _narrow_datatypes(shapes).join(shapes.filter(predicate=SH["or"]), on="subject", how="anti")
    datatypes, worded = dict(narrow["subject", "object"].rows()), set(shapes.filter(predicate=SH.message)["subject"])
    patterns = dict(shapes.filter(predicate=SH.pattern)["subject", "object"].rows())
    rows = []
    for row in results.iter_rows(named=True):
        shape, component = row["shape"], row["component"]
        if component == SH.OrConstraintComponent and shape in datatypes:
            row["component"] = SH.DatatypeConstraintComponent
            if shape not in worded:
                row["message"] = f"Value is not Literal with datatype xsd:{local_name(datatypes[shape])}"
        if not (component == SH.PatternConstraintComponent and _fits_with_zeros(row["value"], patterns[shape])):
            rows.append(tuple(row.values()))
    return frame(rows, tuple(results.columns))


def _narrow_datatypes(shapes: pl.DataFrame) -> pl.DataFrame:
    return shapes.filter(pl.col("object").is_in(list(_STORED_AS)), predicate=SH.datatype)


def _fits_with_zeros(value: str, pattern: str) -> bool:
    if not value.endswith(f'"^^{XSD.decimal}'):
        return False
    text, (expression,) = Literal.parse(value).text, text_of([pattern])
    text += "." * ("." not in text)
    return any(re.search(expression, text + "0" * zeros) for zeros in range(1, _MOST_DECIMALS))
