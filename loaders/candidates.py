"""Candidates from files and from Python objects, as one table of statements."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import polars as pl

from kgpop.loaders.registry import CANDIDATE_READERS, find_reader
from kgpop.loaders.statements import checked, files_and_records, from_cells, from_records
from kgpop.loaders.streams import open_source
from kgpop.shapes.vocabulary import ITSRDF

_ENOUGH_TO_VARY = 50
CandidateInput = str | PathLike[str] | Iterable[Any]
"""A file, several files, or records: (subject, predicate, object, confidence, source) tuples or mappings."""


def read_candidates(candidates: CandidateInput, format: str | None, default_confidence: float | None) -> pl.DataFrame:
    paths, records = files_and_records(candidates)
    parts = []
    if records or not paths:
        parts.append(
            checked(from_cells(from_records(records, "candidate"), "candidate"), "candidate", default_confidence)
        )
    for n, path in enumerate(paths):
        with open_source(path) as source:
            rows = find_reader(CANDIDATE_READERS, source, format)(source, format)
            rows = checked(rows, f"{source.name}, line", default_confidence)
        if len(paths) + len(records) > 1:  # a blank node's label means something only in its own file
            rows = rows.with_columns(pl.col("subject", "object", "source").str.replace("^_:", f"_:f{n}_"))
        parts.append(rows)
    return pl.concat(map(_without_empty_scores, parts))


def _without_empty_scores(rows: pl.DataFrame) -> pl.DataFrame:
    """An input whose relations all score 1, or nearly all the same, has not really scored them."""
    is_relation = (pl.col("predicate") != ITSRDF.taIdentRef) & pl.col("scored")
    scores = rows.filter(is_relation)["confidence"]
    if scores.is_empty():
        return rows
    usual = scores.median()
    alike = (scores == usual).sum() >= 0.95 * len(scores) and (usual == 1 or len(scores) >= _ENOUGH_TO_VARY)
    return rows.with_columns(pl.col("scored") & (pl.col("confidence") != usual)) if alike else rows
