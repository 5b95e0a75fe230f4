"""Candidates as JSON or JSON Lines: objects, or lists of them, also under a key such as `triples`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from kgpop.loaders.statements import COLUMNS, from_cells, from_records
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import Columns

# Language models put a Markdown fence around their answer.
_SPACE = re.compile(r"(?:[\s\ufeff]|```\w*)*+")
_LISTS = ("triples", "triplets", "candidates", "relations", "relationships", "facts", "results", "data")


def read(source: Source, format: str | None) -> pl.DataFrame:
    return from_cells(read_records(source, COLUMNS), f"{source.name}, line")


def read_records(source: Source, columns: Columns) -> pl.DataFrame:
    """The records as a table of text. One that is in a list has the line at which the list starts."""
    records = ((line, record) for line, value in values(source) for record in _records(value))
    return from_records(records, f"{source.name}, line", columns)


def values(source: Source) -> Iterator[tuple[int, Any]]:
    """The JSON values in a file, one after the other, each with its first line. Numbers keep their digits."""
    text, decoder = "".join(source.text()), json.JSONDecoder(parse_float=str, parse_int=str)
    line, start, end = 1, 0, 0
    while (position := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, position), position
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise source.error(f"this is not valid JSON ({error.msg})", error.lineno) from None
        except RecursionError:
            raise source.error("the JSON is nested too deeply", line) from None
        yield line, value


def _records(value: Any) -> list[Any]:
    if isinstance(value, dict):
        for key in value:
            if type(value[key]) is list and key.lower() in _LISTS:
                # Triples that are listed together are rival readings of one sentence.
                context = {name: cell for name, cell in value.items() if name.lower() in COLUMNS["source"]}
                return [context | item if isinstance(item, dict) else item for item in value[key]]
    elif isinstance(value, list) and all(isinstance(item, dict | list) for item in value):
        return [record for item in value for record in (_records(item) if isinstance(item, dict) else [item])]
    return [value]
