"""Candidate statements, one row for each piece of evidence, and the checks that every reader's rows get.

A candidate reader is `read(source, format) -> DataFrame`. Its columns are `subject`, `predicate` and
`object`, and where it has them `confidence`, `source` and `line`. Terms are in N-Triples spelling, or
are names, which start with NAME. The confidence is text or a number.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, NoReturn

import polars as pl
import pyoxigraph as ox

from kgpop.errors import InputError
from kgpop.loaders.tables import TRIPLE_COLUMNS, Columns, match_columns
from kgpop.shapes.terms import ABSOLUTE_IRI, LITERAL, NAME, TRIPLE, escape_iri, literal, nodes, respell, written
from kgpop.shapes.vocabulary import KGP, RDF

CONFIDENCE_NAMES = ("confidence", "score", "probability", "prob", "conf", "confidencescore", "certainty")
COLUMNS: Columns = {
    **TRIPLE_COLUMNS,
    "confidence": CONFIDENCE_NAMES,
    "source": ("source", "sourceid", "sentenceid", "sentid", "sentence", "provenance", "docid", "document"),
}
# Names, and the usual IRIs and blank nodes need no closer look.
_SURELY_VALID = (
    r"^(\?|_:[0-9a-z]+$|<(https?://[a-z0-9.-]+/|urn:)([A-Za-z0-9_.~:/(),'!$&*+;=@\xa0-\x{d7ff}-]|%[0-9A-F]{2})*>$)"
)
IS_MENTION_TYPE = (pl.col("predicate") == RDF.type) & (pl.col("object") == KGP.Mention)


def files_and_records(
    given: str | PathLike[str] | Iterable[Any],
) -> tuple[list[str | PathLike[str]], list[tuple[int, Any]]]:
    """The distinct paths among some inputs, and the other items with their numbers."""
    items = [given] if isinstance(given, str | PathLike) else list(given)
    paths = dict.fromkeys(item for item in items if isinstance(item, str | PathLike))
    return list(paths), [(n, item) for n, item in enumerate(items, 1) if not isinstance(item, str | PathLike)]


def from_cells(table: pl.DataFrame, where: str) -> pl.DataFrame:
    """Rows of text as statements. What is not spelled as a term is a name, or an IRI without brackets."""
    for field in TRIPLE:
        refuse(table, pl.col(field).is_null(), where, f"the {field} is missing")

    def term(field: str) -> pl.Expr:
        cell = pl.col(field)
        spelled = cell.str.contains(rf"^(<[A-Za-z][\w+.-]*:.*>|_:\w+{f'|{LITERAL}' * (field == 'object')})$")
        return pl.when(spelled).then(cell).otherwise(NAME + cell).alias(field)

    table = table.with_columns(map(term, TRIPLE))
    table = checked_terms(table, TRIPLE, where)
    table = table.with_columns(respell(table["object"]))
    if "source" in table.columns:
        sources = table["source"].drop_nulls().unique()
        sources = sources.filter(~(sources.str.starts_with("<") & sources.str.contains(_SURELY_VALID)))
        table = table.with_columns(
            pl.col("source").replace(sources, pl.Series(map(_source_term, sources), dtype=pl.String))
        )
    return table


def _source_term(text: str) -> str:
    address = text.removeprefix("<").removesuffix(">")
    if re.match(ABSOLUTE_IRI, address):
        try:
            return str(ox.NamedNode(escape_iri(address)))
        except ValueError:
            pass
    return literal(text)


def checked_terms(rows: pl.DataFrame, fields: Sequence[str], where: str) -> pl.DataFrame:
    """Terms go into queries as they are spelled, so each must be exactly one valid term.

    An IRI with square brackets, as some endpoints hold them, gets percent-escapes.
    """
    terms, repaired = pl.concat([rows[field] for field in fields]).drop_nulls().unique(), {}
    for term in terms.filter(~terms.str.contains(_SURELY_VALID)).sort():
        if _is_term(term):
            continue
        if term.startswith("<") and _is_term(escaped := term.replace("[", "%5B").replace("]", "%5D")):
            repaired[term] = escaped
            continue
        for field in fields:
            refuse(rows, pl.col(field) == term, where, f"the {field} is not a valid RDF term or IRI")
    return rows.with_columns(pl.col(fields).replace(repaired)) if repaired else rows


def _is_term(term: str) -> bool:
    try:
        if term.startswith("<") and not term.startswith("<<"):
            ox.NamedNode(term[1:-1] if term.endswith(">") else term)
        else:
            (node,) = nodes([term])
            if isinstance(node, ox.Literal):
                ox.NamedNode(node.datatype.value)
    except (ValueError, SyntaxError, MemoryError):
        return False
    return True


def from_records(records: Iterable[tuple[int, Any]], where: str, columns: Columns = COLUMNS) -> pl.DataFrame:
    """Numbered mappings, or sequences in the order of `columns`, as a table of text."""
    layouts: dict[tuple[Any, ...], list[Any]] = {}
    numbers, rows = [], []
    for number, record in records:
        if isinstance(record, dict | Mapping):
            keys = tuple(record)
            if keys not in layouts:
                found = match_columns([str(key) for key in keys], columns)
                layouts[keys] = [keys[found[field]] if field in found else None for field in columns]
            rows.append([record.get(key) for key in layouts[keys]])
        elif isinstance(record, Sequence) and not isinstance(record, str) and 3 <= len(record) <= len(columns):
            rows.append([*record, *[None] * (len(columns) - len(record))])
        else:
            raise InputError(f"{where} {number}: expected a subject, a predicate and an object")
        numbers.append(number)
    cells = {
        field: [
            cell if type(cell := row[n]) is str else _text(cell, where, number)
            for number, row in zip(numbers, rows, strict=True)
        ]
        for n, field in enumerate(columns)
    }
    try:
        table = pl.DataFrame(cells, dict.fromkeys(columns, pl.String))
    except (UnicodeError, TypeError):
        raise InputError(f"{where.rpartition(',')[0] or where}: a string holds half of a surrogate pair") from None
    return table.select(pl.all().str.strip_chars().replace("", None), line=pl.Series(numbers, dtype=pl.Int64))


def _text(cell: object, where: str, number: int) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, dict | list):
        raise InputError(f"{where} {number}: expected text or a number, not {str(cell)[:60]}")
    if hasattr(cell, "n3"):
        from kgpop.shapes.rdflib_terms import from_rdflib

        cell = from_rdflib(cell)  # type: ignore[arg-type]
    return str(cell)


def checked(rows: pl.DataFrame, where: str, default_confidence: float | None) -> pl.DataFrame:
    """A reader's rows with every column, confidences as numbers, and `scored` for those that had one."""
    absent = {name: pl.lit(None, pl.String) for name in ("confidence", "source") if name not in rows.columns}
    rows = rows.with_columns(**absent)
    text = pl.col("confidence").cast(pl.String)
    rows = rows.with_columns(text.str.extract('^"([^"]*)').fill_null(text).str.strip_chars())  # it may be a literal
    digits = text.str.strip_suffix("%").str.strip_chars().str.replace(",", ".", literal=True)
    number = digits.cast(pl.Float64, strict=False) / pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    rows = rows.with_columns(score=number.round(12), scored=text.is_not_null())
    in_range = pl.col("score").is_between(0, 1).fill_null(False)
    refuse(rows, pl.col("scored") & ~in_range, where, "the confidence {confidence} is not a number from 0 to 1")
    if default_confidence is None:
        cause = "there is no confidence; add one, or give --default-confidence"
        refuse(rows, ~pl.col("scored") & ~IS_MENTION_TYPE, where, cause)
    refuse(rows, pl.col("subject").str.starts_with('"'), where, "a literal cannot be a subject")
    refuse(rows, pl.col("predicate").str.contains('^["_]'), where, "the predicate must be an IRI")
    refuse(rows, pl.any_horizontal(pl.col(TRIPLE).str.starts_with("<<")), where, "a candidate cannot hold a triple")
    confidence = pl.col("score").fill_null(default_confidence or 0.0)
    return rows.select("subject", "predicate", "object", "source", "scored", confidence=confidence)


def refuse(rows: pl.DataFrame, bad: pl.Expr, where: str, cause: str) -> None:
    """Stop at the first bad row. `where` ends in the word for its rows, such as `file.csv, line`."""
    for row in rows.filter(bad).head(1).iter_rows(named=True):
        _fail(row, where, cause)


def _fail(row: dict[str, Any], where: str, cause: str) -> NoReturn:
    place = f"{where} {row['line']}" if row.get("line") else where.rpartition(",")[0]
    triple = written(row[field] for field in TRIPLE)
    raise InputError(f"{place}: {cause.format_map({key: str(cell)[:60] for key, cell in row.items()})}, in {triple}")
