"""Dumps that are tables of subject, relation and object, with or without a header."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain

import pyoxigraph as ox

from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.evident import evident_value
from kgpop.loaders.fields import STATEMENT_FIELDS, TRIPLE_FIELDS, match_fields
from kgpop.loaders.streams import UNDECODED, Source
from kgpop.loaders.tables import Table, rows_of, tables
from kgpop.shapes.names import tidy
from kgpop.shapes.terms import ABSOLUTE_IRI, LITERAL, TRIPLE, escape_iri, expand, mint
from kgpop.shapes.vocabulary import ALIASES, LABELS

_PANDAS_HEADERS = (["", "0", "1", "2"], ["0", "1", "2"])


def read(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    @lru_cache(1 << 16)
    def node(cell: str) -> ox.NamedNode:
        address = cell[1:-1] if cell.startswith("<") and cell.endswith(">") else expand(cell)
        if re.match(ABSOLUTE_IRI, address):
            return ox.NamedNode(escape_iri(address))
        if log.base is None:
            raise source.error(
                f"{cell[:80]!r} is a name, not an IRI: give a namespace with --base, or the dump's --format"
            )
        return ox.NamedNode(mint(log.base, tidy(cell)))

    def quads(subject: str, relation: str, value: str) -> list[ox.Quad]:
        # Where the subject is a number too, numbers are the ids of entities.
        if not subject.isdecimal() and (evident := evident_value(value)):
            value = str(evident)
        if re.fullmatch(LITERAL, value):
            return list(ox.parse(f"{node(subject)} {node(relation)} {value} .", ox.RdfFormat.N_TRIPLES))
        is_name = str(node(relation)) in LABELS + ALIASES
        return [ox.Quad(node(subject), node(relation), ox.Literal(value) if is_name else node(value))]

    return convert(source, log, quads)


def convert(source: Source, log: DumpLog, quads: Callable[[str, str, str], list[ox.Quad]]) -> Iterator[list[ox.Quad]]:
    """Turn each row of a table into quads."""
    source.tolerate_bad_bytes()
    found = tables(source, lambda cells: len(match_fields(cells, TRIPLE_FIELDS)) == 3, keep_quotes=True)
    for table in found or [_without_known_header(source)]:
        order, width = list(match_fields(table.names, TRIPLE_FIELDS).values()), len(table.names)
        for number, cells in table.rows:
            try:
                if len(cells) <= max(order) or any(cells[width:]):
                    raise ValueError(f"the row has {len(cells)} cells, not {width}")
                if not all(triple := [cells[n] for n in order]):
                    raise ValueError("a cell is empty")
                if UNDECODED.search("".join(triple)):
                    raise ValueError("its bytes are not in the encoding of the lines before it")
                yield quads(*triple)
            except (ValueError, SyntaxError) as error:
                log.skip(number, str(error))


def _without_known_header(source: Source) -> Table:
    rows = rows_of(source, 3, keep_quotes=True)
    line, first = next(rows, (0, _PANDAS_HEADERS[1]))
    if first in _PANDAS_HEADERS:
        return Table([*first[:-3], *TRIPLE], rows)
    # A relation may well be called `type`, but two such words in one row make a header.
    if len(match_fields(first, STATEMENT_FIELDS)) > 1:
        raise source.error(
            f"the header {', '.join(first)[:100]} does not tell the columns; name them subject, predicate and object",
            line,
        )
    return Table(list(TRIPLE), chain([(line, first)], rows))
