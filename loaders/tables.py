"""Tables as people save them: any usual separator, title rows, empty rows, padded cells, stray quotation marks."""

import csv
import io
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from kgpop.loaders.streams import FREE_SIZE, LONGEST_LINE, MOST_INFLATION, Source

Row = tuple[int, list[str]]
"""The number of its first line, and its cells."""
IsHeader = Callable[[list[str]], bool]

_SEPARATORS = "\t,;|"
_TITLE_ROWS = 30
_LINES_IN_A_CELL = 500
_TYPED_LITERAL = re.compile(r'(?<=\t)"[^\t]*"(@[\w-]+|\^\^<[^\t]*>)(?=[\t\r\n]|$)')
_MARKDOWN_RULE = re.compile(r"[\s|:-]+")


@dataclass(frozen=True)
class Table:
    names: list[str]
    rows: Iterator[Row]


def is_binary_table(source: Source) -> bool:
    return source.head.startswith((b"PK\x03\x04", b"PAR1"))


def tables(source: Source, is_header: IsHeader, *, keep_quotes: bool = False) -> list[Table]:
    """The file's table or, for a workbook, each sheet's; none if no row is a header.

    With `keep_quotes`, a quoted cell of a tab-separated file keeps them, unless a spreadsheet has added them.
    """
    if is_binary_table(source):
        sheets = [iter(rows) for rows in _sheets(source)]
        headers = [next((cells for _, cells in islice(rows, _TITLE_ROWS) if is_header(cells)), None) for rows in sheets]
        return [
            Table(names, (row for row in rows if any(row[1])))
            for names, rows in zip(headers, sheets, strict=True)
            if names
        ]
    if not (header := find_header(source, is_header)):
        return []
    separator, line, names = header
    return [Table(names, _below_header(_rows(source, separator, len(names), line, keep_quotes), names, separator))]


def rows_of(source: Source, width: int, *, keep_quotes: bool = False) -> Iterator[Row]:
    """The rows of a table without a header, by the separator that gives most of its first lines so many cells."""
    if is_binary_table(source):
        return (row for rows in _sheets(source) for row in rows if any(row[1]))
    lines = _first_lines(source)
    separator = max(_SEPARATORS, key=lambda separator: sum(line.count(separator) >= width - 1 for line in lines))
    return (row for row in _rows(source, separator, width, 0, keep_quotes) if any(row[1]))


def find_header(source: Source, is_header: IsHeader) -> tuple[str, int, list[str]] | None:
    """The separator, line number and cells of the header row, which may stand below a title."""
    for number, line in enumerate(_first_lines(source), 1):
        for separator in _SEPARATORS:
            if is_header(cells := _split(line[:100_000], separator)):
                return separator, number, cells
    return None


def _first_lines(source: Source) -> list[str]:
    return [line.rstrip("\r\n") for line in islice(io.StringIO(source.head_text, newline=""), _TITLE_ROWS)]


def _below_header(rows: Iterator[Row], names: list[str], separator: str) -> Iterator[Row]:
    """Without repeated headers, and without the Markdown and the prose that a language model puts around a table."""
    is_markdown, is_prose = separator == "|", False
    for number, cells in rows:
        if cells == names or cells[0].startswith("```"):
            is_prose = cells != names
        elif len(cells) < len(names) and (is_prose or (is_markdown and len(cells) == 1)):
            continue
        elif any(cells) and not (is_markdown and _MARKDOWN_RULE.fullmatch("".join(cells))):
            yield number, cells


def _rows(source: Source, separator: str, width: int, skipped: int, keep_quotes: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines, ahead, number = islice(source.lines(), skipped, None), deque[str](), skipped

    def following() -> Iterator[str]:
        yield from list(ahead)
        for line in islice(lines, _LINES_IN_A_CELL - len(ahead)):
            ahead.append(line)
            yield line

    while line := ahead.popleft() if ahead else next(lines, ""):
        number, cells, taken = number + 1, None, 0
        if '"' in line and not (keep_quotes and separator == "\t" and not line.startswith('"') and '"""' not in line):
            cells, taken = _quoted_row(line, following(), separator, width)
        yield number, cells or _plain_cells(line, separator)
        for _ in range(taken):
            ahead.popleft()
        number += taken


def _quoted_row(line: str, following: Iterator[str], separator: str, width: int) -> tuple[list[str] | None, int]:
    """The cells, and how many more lines they take. None if its quotation marks are just text."""

    def lines() -> Iterator[str]:
        # A cell of a tab-separated file may be an N-Triples literal.
        yield (
            _TYPED_LITERAL.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', line) if separator == "\t" else line
        )
        yield from following

    unpadded = (re.sub(rf'(?<=[^"\s{separator}]") +(?=[{separator}\r\n]|$)', "", text) for text in lines())
    reader = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None, 0
    later_lines = [text for cell in cells for text in cell.splitlines()[1:]] if reader.line_num > 1 else []
    # Prose has a space after its commas.
    swallows_a_row = any(len(re.findall(rf"[{separator}](?! )", text)) >= width - 1 for text in later_lines)
    if reader.line_num > 1 and (swallows_a_row or len(cells) != width):
        return None, 0
    return [cell.strip() for cell in cells], reader.line_num - 1


def _plain_cells(line: str, separator: str) -> list[str]:
    if separator == "|" and "\\|" in line:
        return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)]
    return [cell.strip() for cell in line.split(separator)]


def _split(line: str, separator: str) -> list[str]:
    return ('"' in line and _quoted_row(line, iter(()), separator, 0)[0]) or _plain_cells(line, separator)


def _sheets(source: Source) -> list[list[Row]]:
    """The rows of each sheet of a workbook, or of a Parquet file under its column names."""
    import fastexcel
    import polars as pl

    data = source.whole
    try:
        if data.startswith(b"PAR1"):
            frame = pl.read_parquet(data)
            return [[(0, frame.columns), *enumerate(([_text(cell) for cell in row] for row in frame.iter_rows()), 1)]]
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > max(
            FREE_SIZE, MOST_INFLATION * len(data)
        ):
            raise source.error(f"it unpacks to over {MOST_INFLATION} times its size")
        book = fastexcel.read_excel(data)
        frames = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        raise source.error(
            f"this is not a Parquet file or a workbook that can be read ({str(error).splitlines()[0]})"
        ) from None
    return [list(enumerate(([_text(cell) for cell in row] for row in frame.iter_rows()), 1)) for frame in frames]


def _text(cell: object) -> str:
    return "|".join(map(_text, cell)) if isinstance(cell, list) else "" if cell is None else str(cell).strip()
