"""Candidates as JSON or JSON Lines."""

import polars as pl

from kgpop.loaders.fields import STATEMENT_FIELDS, Fields
from kgpop.loaders.json_values import json_values
from kgpop.loaders.nested import NestedReader
from kgpop.loaders.records import Records
from kgpop.loaders.statements import from_records
from kgpop.loaders.streams import Source


def read(source: Source, format: str | None) -> pl.DataFrame:
    return from_records(read_json(source, STATEMENT_FIELDS))


def read_json(source: Source, fields: Fields) -> Records:
    reader = NestedReader(fields)
    try:
        for line, value in json_values(source):
            reader.add(line, value)
    except RecursionError:
        raise source.error("the JSON is nested too deeply") from None
    return reader.records
