"""Candidates as CSV or TSV."""

import polars as pl

from kgpop.loaders.statements import COLUMNS, from_cells
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import read_table


def read(source: Source, format: str | None) -> pl.DataFrame:
    return from_cells(read_table(source, COLUMNS), f"{source.name}, line")
