"""What accompanies candidates: the texts of their sources, and a map of relation names."""

import json
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import NamedTuple

import polars as pl

from kgpop.loaders.fields import CONTEXT_FIELDS, Fields, keys_of, match_fields, words
from kgpop.loaders.json_values import BadLine, json_values
from kgpop.loaders.registry import sniff
from kgpop.loaders.statements import source_term
from kgpop.loaders.streams import Source, open_source
from kgpop.loaders.tables import Table, rows_of, tables
from kgpop.shapes.terms import mint

TextsInput = str | PathLike[str] | Mapping[str, str]
MapInput = str | PathLike[str] | Mapping[str, str]
INVERSE = "^"
"""Before a relation, it swaps the subject and the object."""

_TEXT_FIELDS = Fields({"source": ("id", *CONTEXT_FIELDS["source"]), "text": CONTEXT_FIELDS["text"]})
_MAP_FIELDS = Fields(
    name=words("name from synonym alias source phrase"),
    relation=words("relation to target property predicate iri"),
    inverse=words("inverse inverted reverse reversed direction"),
)
_FORWARD_MARKS = frozenset(("", "false", "no", "n", "0"))
_INVERSE_MARKS = frozenset(("inverse", "inverted", "reverse", "reversed", "true", "yes", "y", "1"))


class MapEntry(NamedTuple):
    place: str
    name: str
    relation: str


def with_texts(statements: pl.DataFrame, texts: TextsInput) -> tuple[pl.DataFrame, int]:
    """The statements that had no text get their source's. The number is how many did."""
    if not isinstance(texts, Mapping):
        with open_source(texts) as source:
            texts = dict(_texts(source))
    # `extract` names a sentence's source after its id. GraphRAG lists a statement's sources.
    by_source = {
        term: text
        for name, text in texts.items()
        for term in (source_term(str(name)), f"<{mint('urn:sentence:', str(name))}>", source_term(f"['{name}']"))
    }
    found = statements["source"].replace_strict(by_source, default=None, return_dtype=pl.String)
    return statements.with_columns(statements["text"].fill_null(found)), found.count()


def _texts(source: Source) -> Iterator[tuple[str, str]]:
    needed = "expected an id or a source, and a text"
    if sniff(source) != "json":
        if not (found := tables(source, lambda cells: len(match_fields(cells, _TEXT_FIELDS)) == 2)):
            raise source.error(f"found no header row; {needed}")
        for table in found:
            name, text = match_fields(table.names, _TEXT_FIELDS).values()
            yield from ((cells[name], cells[text]) for _, cells in table.rows if len(cells) > max(name, text))
        return
    for line, value in json_values(source):
        for record in value if isinstance(value, list) else [value]:
            if isinstance(record, BadLine) or not isinstance(record, dict):
                raise source.error(record.cause if isinstance(record, BadLine) else needed, line)
            keys = keys_of(record, _TEXT_FIELDS).values()
            pairs = [tuple(record[key] for key in keys)] if keys else record.items()
            if not all(len(pair) == 2 and all(isinstance(cell, str) for cell in pair) for pair in pairs):
                raise source.error(needed, line)
            yield from ((name, text.encode(errors="replace").decode()) for name, text in pairs)


def read_map(given: MapInput) -> list[MapEntry]:
    if isinstance(given, Mapping):
        return [MapEntry("the map", str(name), str(relation)) for name, relation in given.items()]
    with open_source(given) as source:
        if source.head_text.lstrip().startswith("{"):
            return list(_json_map(source))
        if not (entries := list(_table_map(source))):
            raise source.error("expected rows with a name and a relation")
        return entries


def _table_map(source: Source) -> Iterator[MapEntry]:
    found = tables(source, lambda cells: {"name", "relation"} <= match_fields(cells, _MAP_FIELDS).keys())
    for table in found or [Table(list(_MAP_FIELDS), rows_of(source, 2))]:
        positions = match_fields(table.names, _MAP_FIELDS).values()
        for line, cells in table.rows:
            name, relation, direction, *_ = [*("".join(cells[n : n + 1]) for n in positions), ""]
            if name.startswith("#"):
                continue
            is_inverse = direction.lower() in _INVERSE_MARKS
            if not (name and relation and (is_inverse or direction.lower() in _FORWARD_MARKS)):
                raise source.error("expected a name, a relation, and optionally the word inverse", line)
            yield MapEntry(f"{source.name}, line {line}", name, INVERSE * is_inverse + relation)


def _json_map(source: Source) -> Iterator[MapEntry]:
    for line, value in json_values(source):
        if not isinstance(value, dict):
            raise source.error("expected an object with a relation for each name", line)
        for name, relation in value.items():
            if not isinstance(relation, str):
                raise source.error(f"expected a relation for {json.dumps(name)}", line)
            yield MapEntry(f"{source.name}, line {line}", name, relation)
