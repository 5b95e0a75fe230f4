"""Delimited text as people save it: any usual separator, title rows, empty rows, padded cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

import polars as pl

from kgpop.loaders.streams import LONGEST_LINE, Source

Columns = Mapping[str, Sequence[str]]
"""For each field, the column names that stand for it, the best first."""

TRIPLE_COLUMNS: Columns = {
    "subject": ("subject", "head", "subj", "s", "h", "headentity", "entity1", "e1", "entity", "source"),
    "predicate": (
        *("predicate", "relation", "rel", "p", "r", "property", "relationship", "relationtype"),
        *("attributename", "type"),
    ),
    "object": (
        *("object", "tail", "obj", "o", "t", "tailentity", "entity2", "e2", "target"),
        *("value", "attributevalue", "attribute"),
    ),
}
_SEPARATORS = "\t,;|"
_TITLE_ROWS = 30


def match_columns(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """The position of each field among the names. Case, spaces and underscores do not matter."""
    keys = [re.sub(r"[\W_]+", "", name).casefold() for name in names]
    found: dict[str, int] = {}
    for field, aliases in columns.items():
        free = [keys.index(alias) for alias in aliases if alias in keys and keys.index(alias) not in found.values()]
        if free:
            found[field] = free[0]
    return found


def find_header(source: Source, is_header: Callable[[list[str]], bool]) -> tuple[str, int, list[str]] | None:
    """The separator, line number and cells of the header row, which may stand below a title."""
    for number, line in enumerate(_first_lines(source), 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            if is_header(cells):
                return separator, number, cells
    return None


def likely_separator(source: Source) -> str:
    """For a table without a header, the separator that most of its first lines have twice."""
    lines = _first_lines(source)
    return max(_SEPARATORS, key=lambda separator: sum(line.count(separator) >= 2 for line in lines))


def _first_lines(source: Source) -> list[str]:
    lines = io.StringIO(source.head.decode(errors="replace"), newline="")
    return [line.rstrip("\r\n") for line in islice(lines, _TITLE_ROWS)]


def triple_header(source: Source) -> tuple[str, int, list[str]] | None:
    return find_header(source, lambda cells: len(match_columns(cells, TRIPLE_COLUMNS)) == 3)


def read_table(source: Source, columns: Columns) -> pl.DataFrame:
    """The fields of a table of triples, as text, with the `line` of each row. Empty cells are null."""
    lines = source.lines()
    header = triple_header(source)
    if header is None:
        if not any(line.strip() for line in lines):
            return pl.DataFrame(schema=dict.fromkeys(TRIPLE_COLUMNS, pl.String) | {"line": pl.Int64})
        raise source.error("found no header row that names a subject, a predicate and an object column")
    separator, first, names = header
    numbers, rows = [], []
    for number, row in records(source, islice(lines, first, None), separator, first):
        if len(row) != len(names):
            if any(cell.strip() for cell in row[len(names) :]):
                raise source.error(f"the row has {len(row)} cells and the header {len(names)}", number)
            row = (row + [""] * len(names))[: len(names)]
        if row != names and row[0] != "```":  # a repeated header, or the end of a Markdown fence
            numbers.append(number)
            rows.append(row)
    positions = match_columns(names, columns)
    table = pl.DataFrame(
        {field: [row[n] for row in rows] for field, n in positions.items()}, dict.fromkeys(positions, pl.String)
    )
    cells = pl.col(*positions)
    return table.select(cells.str.strip_chars().replace("", None), line=pl.Series(numbers, dtype=pl.Int64)).filter(
        pl.any_horizontal(cells.is_not_null())
    )


def records(source: Source, lines: Iterator[str], separator: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    """The rows with their line numbers. A cell of a tab-separated file may be an N-Triples literal."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    if separator == "\t":
        lines = map(_protect_literals, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        start = offset + 1
        for row in reader:
            if (
                reader.line_num + offset > start
                and sum(separator in part for part in "".join(row).splitlines()[1:]) > 1
            ):
                raise source.error("a quotation mark is not closed, so the next rows are inside its cell", start)
            yield start, row
            start = offset + reader.line_num + 1
    except csv.Error as error:
        raise source.error(str(error), start) from None


def _protect_literals(line: str) -> str:
    if '"' not in line:
        return line
    return re.sub(
        r'(?<=\t)"[^\t]*"(@[\w-]+|\^\^<[^\t]*>)(?=[\t\r\n]|$)',
        lambda cell: '"' + cell[0].replace('"', '""') + '"',
        line,
    )
