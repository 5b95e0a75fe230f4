"""Decisions files, and a curator's labels, which are the same files with a verdict column."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from kgpop.errors import InputError
from kgpop.loaders.json_candidates import read_records
from kgpop.loaders.statements import files_and_records, from_cells, from_records, refuse
from kgpop.loaders.streams import open_source
from kgpop.loaders.tables import TRIPLE_COLUMNS, Columns, read_table
from kgpop.shapes.terms import TRIPLE, written

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"[=+\-@\t\r]"
_VERDICTS = {
    **dict.fromkeys(("right", "correct", "true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("wrong", "incorrect", "false", "no", "n", "0", "0.0"), False),
}


def format_decisions(decisions: pl.DataFrame, path: Path) -> str:
    if path.suffix.lower() == ".jsonl":
        return decisions.write_ndjson()
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    as_text = pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1")
    return decisions.with_columns(as_text).write_csv(separator=_SEPARATORS[path.suffix.lower()])


def _read(path: str | PathLike[str], fields: Columns) -> tuple[pl.DataFrame, str]:
    with open_source(path) as source:
        is_json = source.head.lstrip().startswith((b"{", b"["))
        table = (read_records if is_json else read_table)(source, {**TRIPLE_COLUMNS, **fields})
    for field in fields:
        if field not in table.columns and len(table):
            raise source.error(f"there is no {field} column")
    table = table.with_columns(**{field: pl.lit(None, pl.String) for field in fields if field not in table.columns})
    return table.with_columns(pl.col(TRIPLE).str.replace(f"^'({_FORMULA})", "$1")), f"{source.name}, line"


def read_decisions(path: str | PathLike[str]) -> pl.DataFrame:
    table, where = _read(path, {name: (name,) for name in ("decision", "confidence", "weight")})
    numbers = pl.col("confidence", "weight").str.replace(",", ".").cast(pl.Float64, strict=False)
    table = table.with_columns(numbers, pl.col("decision").str.to_lowercase())
    known = pl.col("decision").is_in(["accepted", "rejected", "known"]).fill_null(False)
    refuse(table, ~known, where, "the decision must be accepted, rejected or known")
    missing = pl.col("confidence").is_null() | pl.col("weight").is_null()
    refuse(table, missing, where, "the confidence and the weight must be numbers")
    return table


LabelInput = str | PathLike[str] | Iterable[Any]
"""A file, several files, or records: (subject, predicate, object, verdict) tuples or mappings."""


def read_labels(labels: LabelInput) -> pl.DataFrame:
    """Triples with `right`, true or false, and their `place`. Rows with an empty verdict are not labels."""
    fields = {"verdict": ("verdict", "label", "correct")}
    paths, records = files_and_records(labels)
    parts = [_read(path, fields) for path in paths] + [
        (from_records(records, "label", {**TRIPLE_COLUMNS, **fields}), "label")
    ]
    table = pl.concat(_verdicts(table, where) for table, where in parts)
    disputed = table.filter(pl.col("right").n_unique().over(TRIPLE) > 1)
    for *triple, places in disputed.group_by(TRIPLE, maintain_order=True).agg("place").head(1).rows():
        raise InputError(f"{' and '.join(places)}: {written(triple)} is labelled both right and wrong")
    return table.unique(TRIPLE, keep="first", maintain_order=True)


def _verdicts(table: pl.DataFrame, where: str) -> pl.DataFrame:
    table = from_cells(table.drop_nulls("verdict"), where)
    right = pl.col("verdict").str.to_lowercase().replace_strict(_VERDICTS, default=None, return_dtype=pl.Boolean)
    refuse(table, right.is_null(), where, "the verdict {verdict} is neither right nor wrong")
    return table.select(*TRIPLE, right=right, place=f"{where} " + pl.col("line").cast(pl.String))
