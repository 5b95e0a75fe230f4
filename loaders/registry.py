"""Readers are plain functions, registered by format name in two entry-point groups."""

import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from kgpop.errors import InputError
from kgpop.loaders.fields import STATEMENT_FIELDS, match_fields, states_triples
from kgpop.loaders.json_values import START
from kgpop.loaders.rdf import FORMATS, looks_like_rdf
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import find_header, is_binary_table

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
    name = format or (source.suffix if source.suffix in readers else sniff(source))
    reader: Callable[..., Any] = readers.get(name, readers["rdf"]).load()
    return reader


def sniff(source: Source) -> str:
    """`rdf`, `json` or `csv`, which stands for any table."""
    if is_binary_table(source):
        return "csv"
    text = source.head_text.lstrip()
    is_answer = re.match(r"<(think|reasoning|s>|triplet>)|#+ .*\n\s*[|`\[{]", text)
    if looks_like_rdf(source.head) and not is_answer:
        return "rdf"
    if text.startswith(("{", "[")) or (text.startswith("<think") and "|" not in text.rpartition("</think>")[2]):
        return "json"
    has_header = find_header(
        source, lambda cells: not START.search("".join(cells)) and states_triples(match_fields(cells, STATEMENT_FIELDS))
    )
    return "json" if not has_header and re.search(r"""\{\s*"\w[^"]*"\s*:|\[\s*\[\s*"|```json""", text) else "csv"
