"""Decisions files, a curator's labels, which are the same files with a verdict column, and tables of gold facts."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from kgpop.errors import InputError
from kgpop.loaders.candidates import files_and_records
from kgpop.loaders.fields import TRIPLE_FIELDS, Fields, words
from kgpop.loaders.json_candidates import read_json
from kgpop.loaders.records import Records, read_tables
from kgpop.loaders.registry import sniff
from kgpop.loaders.statements import flagged, from_cells, place, refuse_problems, with_triple_checked
from kgpop.loaders.streams import Source, open_source
from kgpop.shapes.columns import mapped, matching, with_columns
from kgpop.shapes.names import unscrambled
from kgpop.shapes.terms import TRIPLE, written

LabelInput = Any
"""A file, a data frame, or (subject, predicate, object, verdict) tuples or mappings; or several of these."""

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"[=+\-@\t\r]"
_LABEL_FIELDS = Fields(TRIPLE_FIELDS, verdict=("verdict", "label", "correct"), sampling=("sampling",))
_DECISION_FIELDS = Fields(TRIPLE_FIELDS, decision=("decision",), confidence=("confidence",), weight=("weight",))
# A spreadsheet writes true and false in its user's language.
_VERDICTS = {
    **dict.fromkeys(words("right correct true yes y 1 1.0 wahr vrai verdadero vero verdadeiro waar истина"), True),
    **dict.fromkeys(words("wrong incorrect false no n 0 0.0 falsch faux falso onwaar ложь"), False),
}


def format_decisions(parts: Iterable[pl.DataFrame], path: Path) -> Iterator[str]:
    suffix = path.suffix.lower()
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    as_text = pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1").str.replace_all(r"[\t\r\n]+", " ")
    yield "\ufeff" * (suffix == ".csv")  # without this mark, Excel takes the file for Windows-1252
    for n, rows in enumerate(parts):
        if suffix == ".jsonl":
            yield rows.write_ndjson()
        else:
            yield rows.with_columns(as_text).write_csv(separator=_SEPARATORS[suffix], include_header=not n)


def read_triples_table(source: Source, fields: Fields) -> pl.DataFrame:
    """The cells of a table or of JSON that has triples and every other one of the fields."""
    records = read_json(source, fields) if sniff(source) == "json" else read_tables(source, fields)
    if records is None and source.head.strip():
        raise source.error("found no header row that names a subject, a predicate and an object column")
    return _cells(records or Records(fields), source.name)


def _cells(records: Records, name: str) -> pl.DataFrame:
    table = records.frame()
    for field in records.fields.keys() - set(table.columns):
        if len(table) and "problem" not in table.columns and field != "sampling":
            raise InputError(f"{name}: there is no {field} column")
        table = table.with_columns(pl.lit(None, pl.String).alias(field))
    table = table.with_columns(pl.col(TRIPLE).str.replace(f"^'({_FORMULA})", "$1"))
    return with_columns(table, **{part: mapped(table[part], unscrambled) for part in TRIPLE})


def read_decisions(path: str | PathLike[str]) -> pl.DataFrame:
    with open_source(path) as source:
        table = read_triples_table(source, _DECISION_FIELDS)
    numbers = pl.col("confidence", "weight").str.replace(",", ".").cast(pl.Float64, strict=False)
    table = table.with_columns(numbers, pl.col("decision").str.to_lowercase())
    table = flagged(
        table,
        ~matching(table["decision"], "^(accepted|rejected|known)$"),
        "the decision must be accepted, rejected or known",
    )
    missing = table["confidence"].is_null() | table["weight"].is_null()
    refuse_problems(
        flagged(table, missing.to_numpy(), "the confidence and the weight must be numbers"), f"{source.name}, line"
    )
    return table


def read_labels(labels: LabelInput) -> pl.DataFrame:
    """Triples with `right`, their `sampling` if any, and their `place`. Rows with an empty verdict are not labels."""
    paths, records = files_and_records(labels, _LABEL_FIELDS)
    parts = [_verdicts(_cells(records, "the labels"), "label")]
    for path in paths:
        with open_source(path) as source:
            parts.append(_verdicts(read_triples_table(source, _LABEL_FIELDS), f"{source.name}, line"))
    table = pl.concat(parts)
    disputed = table.filter(pl.col("right").n_unique().over(TRIPLE) > 1)
    for *triple, places in disputed.group_by(TRIPLE, maintain_order=True).agg("place").head(1).rows():
        raise InputError(f"{' and '.join(places)}: {written(triple)} is labelled both right and wrong")
    return table.unique(TRIPLE, keep="first", maintain_order=True)


def _verdicts(table: pl.DataFrame, where: str) -> pl.DataFrame:
    refuse_problems(table, where)
    table = with_triple_checked(from_cells(table.drop_nulls("verdict")))
    right = mapped(table["verdict"], lambda word: _VERDICTS.get(word.lower()), pl.Boolean)
    cause = "the verdict {} is not right or wrong, yes or no, true or false, or 1 or 0"
    refuse_problems(
        flagged(table, right.is_null().to_numpy(), lambda row: cause.format(table["verdict"][row][:60])), where
    )
    chance = pl.col("sampling").cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    sampling = pl.when(chance.is_between(0, 1)).then(chance)
    return table.select(*TRIPLE, right=right, sampling=sampling, place=place(table, where))
