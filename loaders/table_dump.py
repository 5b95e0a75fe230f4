"""Dumps that are tables of subject, relation and object, with or without a header."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

import pyoxigraph as ox

from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import TRIPLE_COLUMNS, likely_separator, match_columns, triple_header
from kgpop.shapes.terms import ABSOLUTE_IRI, LITERAL, escape_iri, mint


def read(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    @lru_cache(1 << 16)
    def node(cell: str) -> ox.NamedNode:
        address = cell[1:-1] if cell.startswith("<") and cell.endswith(">") else cell
        if re.match(ABSOLUTE_IRI, address):
            return ox.NamedNode(escape_iri(address))
        if log.base is None:
            raise source.error(
                f"{cell[:80]!r} is a name, not an IRI: give a namespace with --base, or the dump's --format"
            )
        return ox.NamedNode(mint(log.base, cell))

    def quads(subject: str, relation: str, value: str) -> list[ox.Quad]:
        if re.fullmatch(LITERAL, value):
            return list(ox.parse(f"{node(subject)} {node(relation)} {value} .", ox.RdfFormat.N_TRIPLES))
        return [ox.Quad(node(subject), node(relation), node(value))]

    return convert(source, log, quads)


def convert(source: Source, log: DumpLog, quads: Callable[[str, str, str], list[ox.Quad]]) -> Iterator[list[ox.Quad]]:
    """Turn each row of a table into quads. A row is one line, so that a stray quote costs only that."""
    separator, header_line, names = triple_header(source) or (likely_separator(source), 0, ["s", "p", "o"])
    if b"\r" in source.head.partition(b"\n")[0].rstrip():
        raise source.error("its lines end in a bare carriage return; save it with LF or CRLF line ends")
    order = list(match_columns(names, TRIPLE_COLUMNS).values())
    for first, block in source.blocks():
        for number, line in enumerate(block.split(b"\n"), first):
            if number <= header_line:
                continue
            try:
                cells = _cells(line.decode(), separator)
                if not any(cells):
                    continue
                if len(cells) <= max(order) or any(cells[len(names) :]):
                    raise ValueError(f"the row has {len(cells)} cells, not {len(names)}")
                subject, relation, value = (cells[n] for n in order)
                if not (subject and relation and value):
                    raise ValueError("a cell is empty")
                yield quads(subject, relation, value)
            except (ValueError, SyntaxError, csv.Error) as error:
                log.skip(number, "the text is not UTF-8" if isinstance(error, UnicodeError) else str(error))


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split(separator)
    # In a tab-separated dump quotes mark a literal object, unless a spreadsheet has quoted the whole row.
    if '"' in line and (separator != "\t" or line.startswith('"') or '"""' in line):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]
