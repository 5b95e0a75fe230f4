"""Readers are plain functions, registered by format name in two entry-point groups."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from kgpop.errors import InputError
from kgpop.loaders.rdf import FORMATS, looks_like_rdf
from kgpop.loaders.streams import Source

CANDIDATE_READERS = "kgpop.candidate_readers"
DUMP_READERS = "kgpop.dump_readers"


@cache
def _readers(group: str) -> dict[str, EntryPoint]:
    readers = {entry.name: entry for entry in entry_points(group=group)}
    return dict.fromkeys(FORMATS, readers["rdf"]) | readers


def find_reader(group: str, source: Source, format: str | None) -> Callable[..., Any]:
    """The reader for the named format, else for the file's suffix, else for what it starts with."""
    readers = _readers(group)
    if format and format not in readers:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(sorted(readers))}")
    name = format or (source.suffix if source.suffix in readers else _sniff(source))
    reader: Callable[..., Any] = readers.get(name, readers["rdf"]).load()
    return reader


def _sniff(source: Source) -> str:
    if looks_like_rdf(source.head):
        return "rdf"
    return "json" if source.head.lstrip().startswith((b"{", b"[")) else "csv"
