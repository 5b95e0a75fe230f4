"""Candidates as a table: delimited text, Markdown, a workbook or Parquet."""

import re

import polars as pl

from kgpop.loaders.fields import STATEMENT_FIELDS
from kgpop.loaders.records import Records, read_tables
from kgpop.loaders.statements import from_records
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import Table, is_binary_table, rows_of

# CoreNLP's open extractor writes no header, in its own layout or in ReVerb's.
_LAYOUTS = {
    r"[01]\.\d+(\t[^\t\n]*){3}": ["confidence", "subject", "predicate", "object"],
    r"([^\t\n]*\t){5}(\d+\t){6}[\d.]+(\t[^\t\n]*){5}": [
        *("", "", "subject", "predicate", "object", *[""] * 6, "confidence", "text", *[""] * 4)
    ],
}


def read(source: Source, format: str | None) -> pl.DataFrame:
    return from_records(read_tables(source, STATEMENT_FIELDS, with_nodes=True) or _without_header(source))


def _without_header(source: Source) -> Records:
    records, text = Records(STATEMENT_FIELDS), "?" if is_binary_table(source) else source.head_text.strip()
    if names := next(
        (names for layout, names in _LAYOUTS.items() if re.fullmatch(layout, text.partition("\n")[0].strip("\r"))), None
    ):
        records.add_table(Table(names, rows_of(source, len(names))))
    elif "<triplet>" in text:
        raise source.error("this is a decoder's raw output; parse it into subjects, predicates and objects first")
    elif text:
        raise source.error("found no header row that names a subject, a predicate and an object column")
    return records
