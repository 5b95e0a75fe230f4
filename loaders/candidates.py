"""Candidates from files and from Python objects, as one table of statements."""

import socket
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from operator import call
from os import PathLike, fspath
from os.path import getsize, isfile, realpath
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgpop.loaders.fields import STATEMENT_FIELDS, Fields
from kgpop.loaders.nested import NestedReader
from kgpop.loaders.records import Records
from kgpop.loaders.registry import CANDIDATE_READERS, find_reader
from kgpop.loaders.statements import NODE, checked, from_records
from kgpop.loaders.streams import open_source
from kgpop.shapes.columns import matching, with_columns
from kgpop.shapes.terms import NAME
from kgpop.workers import Workers, require_machine

LARGE_FILES = 1_000_000
"""Bytes from which reading takes long enough to do something else meanwhile."""

CandidateInput = Any
"""A file, a data frame, an extraction library's result, a tuple or a mapping, or any number of these."""


def read_candidates(
    candidates: CandidateInput,
    format: str | None = None,
    default_confidence: float | None = None,
    *,
    strict: bool = False,
    workers: Workers | None = None,
) -> pl.DataFrame:
    """The statements, each with the number of its `input`."""
    paths, records = files_and_records(candidates, STATEMENT_FIELDS)
    parts = []
    if records.count or records.nodes or not paths:
        parts.append(checked(from_records(records), "candidate", default_confidence, strict=strict))
    jobs = [partial(_read_file, _File.at(path), format, default_confidence, strict) for path in paths]
    for n, rows in enumerate(workers.results(jobs) if workers and are_large_files(paths) else map(call, jobs)):
        if len(paths) + records.count > 1:  # a blank node's label means something only in its own file
            rows = rows.with_columns(pl.col("subject", "object", "source").str.replace("^_:", f"_:f{n}_"))
        parts.append(rows)
    numbered = (
        with_columns(rows, input=pl.Series(np.full(len(rows), n, dtype=np.int32))) for n, rows in enumerate(parts)
    )
    return _with_nodes(pl.concat(numbered))


class _File(NamedTuple):
    """What a worker needs to find it."""

    path: str | PathLike[str]
    location: str
    machine: str

    @classmethod
    def at(cls, path: str | PathLike[str]) -> "_File":
        return cls(path, realpath(path) if isfile(path) else fspath(path), socket.gethostname())


def _read_file(file: _File, format: str | None, default_confidence: float | None, strict: bool) -> pl.DataFrame:
    require_machine(file.machine)
    with open_source(file.path, file.location) as source:
        rows = find_reader(CANDIDATE_READERS, source, format)(source, format)
        return checked(rows, f"{source.name}, line", default_confidence, strict=strict)


def paths_in(candidates: CandidateInput) -> list[str | PathLike[str]]:
    """Without using up an iterator."""
    given = candidates if isinstance(candidates, list | tuple) else [candidates]
    return [one for one in given if isinstance(one, str | PathLike)]


def are_large_files(candidates: CandidateInput) -> bool:
    paths = paths_in(candidates)
    return "-" not in paths and all(map(isfile, paths)) and sum(map(getsize, paths)) >= LARGE_FILES


def files_and_records(given: Any, fields: Fields) -> tuple[list[str | PathLike[str]], Records]:
    """The distinct paths among some inputs, and the records in the others."""
    paths, reader = dict[str | PathLike[str], None](), NestedReader(fields)
    for number, item in enumerate(_items(given), 1):
        if isinstance(item, str | PathLike):
            paths[item] = None
        elif hasattr(item, "columns") and hasattr(item, "to_dict"):
            _add_frame(reader, item)
        else:
            reader.add(number, item)
    return list(paths), reader.records


def _items(given: Any) -> Iterable[Any]:
    """A data frame and a pydantic model can be iterated too, but each is one input."""
    is_one = isinstance(given, str | PathLike | Mapping) or hasattr(given, "columns") or hasattr(given, "model_dump")
    return [given] if is_one or not isinstance(given, Iterable) else given


def _add_frame(reader: NestedReader, frame: Any) -> None:
    rows: Iterator[Any] = frame.iter_rows() if isinstance(frame, pl.DataFrame) else frame.itertuples(index=False)
    reader.add_rows([str(name) for name in frame.columns], rows)


def _with_nodes(rows: pl.DataFrame) -> pl.DataFrame:
    """A table of nodes among the inputs names and types the ends of the others' statements."""
    if not (is_node := matching(rows["predicate"], f"^{NODE}$")).any():
        return rows
    nodes = (
        rows.filter(is_node).select(key="subject", name="object", type="subject_type", id="subject_id").unique("key")
    )
    rows = rows.filter(~is_node)
    for end in ("subject", "object"):
        rows = rows.join(nodes, left_on=end, right_on="key", how="left", maintain_order="left")
        details = {f"{end}_{part}": pl.coalesce(f"{end}_{part}", part) for part in ("type", "id")}
        named = pl.when(pl.col(end).str.starts_with(NAME)).then("name")
        rows = rows.with_columns(pl.coalesce(named, end).alias(end), **details).drop("name", "type", "id")
    return rows
