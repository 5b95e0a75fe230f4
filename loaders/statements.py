"""Candidate statements, one row for each time that a triple is stated, and the checks that every reader's rows get.

A candidate reader is `read(source, format) -> DataFrame`. Its columns are `subject`, `predicate` and `object`, and
where it has them `confidence`, `source`, `text`, `extractor` and `line`. Terms are in N-Triples spelling, or are
names, which start with NAME. The confidence is text or a number. A bad record has its cause as `problem`.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import polars as pl
import pyoxigraph as ox

from kgpop.errors import InputError
from kgpop.loaders.records import Records
from kgpop.shapes.arrays import Mask
from kgpop.shapes.columns import distinct, mapped, matching, nulls, positions, replaced, strings, with_columns
from kgpop.shapes.terms import ABSOLUTE_IRI, LITERAL, NAME, TRIPLE, escape_iri, literal, nodes, respell, written
from kgpop.shapes.vocabulary import KGP, RDF

DETAILS = ("source", "text", "extractor", "subject_type", "object_type", "subject_id", "object_id")
GIVEN_NAMES = tuple(f"{part}_name" for part in TRIPLE)
"""The columns that keep what the extractor called each term, once that has been resolved."""
UNSCORED = 0.5
"""What stands in for a missing confidence, unless the user gives a default."""
IS_MENTION_TYPE = (pl.col("predicate") == RDF.type) & (pl.col("object") == KGP.Mention)
NODE = KGP.node
"""As a predicate, it gives the subject's name, type and id for the statements of the other inputs."""

_IRI_OR_BLANK = re.compile(r"<[A-Za-z][\w+.-]*:.*>|_:\w+", re.DOTALL)
_LITERAL = re.compile(LITERAL)
# Names, and the usual IRIs and blank nodes need no closer look.
_SURELY_VALID = (
    r"^(\?|_:[0-9a-z]+$|<(https?://[a-z0-9.-]+/|urn:)([A-Za-z0-9_.~:/(),'!$&*+;=@\xa0-\ud7ff-]|%[0-9A-F]{2})*>$)"
)
_NEGATED = {"negated": r"(?i)^(true|yes|y|t|1(\.0)?|negat\w*)$", "polarity": r"(?i)^(neg\w*|false|-1?)$"}


def from_records(records: Records) -> pl.DataFrame:
    for key, node in records.nodes.items():
        records.add(
            0,
            {
                "subject": key,
                "predicate": NODE,
                "object": node.name or key,
                "subject_type": node.type,
                "subject_id": node.id,
            },
        )
    return from_cells(records.frame())


def from_cells(table: pl.DataFrame, where: str | None = None) -> pl.DataFrame:
    """Rows of text as statements. What is not spelled as a term is a name, or an IRI without brackets."""
    terms = {part: mapped(table[part], _object if part == "object" else _node) for part in TRIPLE}
    # Beside names, a word in quotation marks may be one too. The graph will tell.
    is_named = matching(terms["subject"], r"^\?") | matching(terms["predicate"], r"^\?")
    if (is_quoted := is_named & matching(terms["object"], '^".*"$')).any():
        terms["object"] = (NAME + terms["object"]).zip_with(pl.Series(is_quoted), terms["object"])
    table = checked_terms(with_columns(table, **terms), TRIPLE)
    sources = [table[name] for name in ("source", "text") if name in table.columns]
    if sources:  # a sentence without a source is its own
        table = with_columns(table, source=mapped(sources[0].fill_null(sources[-1]), source_term))
    return with_columns(table, object=respell(table["object"]))


def _node(cell: str) -> str:
    return cell if _IRI_OR_BLANK.fullmatch(cell) else NAME + cell


def _object(cell: str) -> str:
    return cell if _LITERAL.fullmatch(cell) else _node(cell)


def source_term(text: str) -> str:
    address = text.removeprefix("<").removesuffix(">")
    if re.match(ABSOLUTE_IRI, address):
        with suppress(ValueError):
            return str(ox.NamedNode(escape_iri(address)))
    return literal(text)


def checked_terms(rows: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    """Terms go into queries as they are spelled, so each must be exactly one valid term, or else becomes a name.

    An IRI with square brackets, as some endpoints hold them, gets percent-escapes.
    """
    terms = distinct(pl.concat([rows[field] for field in fields]), in_order=False)
    odd = [term for term in terms.filter(~matching(terms, _SURELY_VALID)) if not _is_term(term)]
    escaped = {term: term.replace("[", "%5B").replace("]", "%5D") for term in odd}
    fixes = {term: legal if term[0] == "<" and _is_term(legal) else NAME + term for term, legal in escaped.items()}
    invalid = strings([term for term, fix in fixes.items() if fix[0] == NAME])
    for field in fields if fixes else ():
        rows = flagged(rows, positions(rows[field], invalid) >= 0, f"the {field} is not a valid RDF term or IRI")
        rows = with_columns(rows, **{field: replaced(rows[field], fixes)})
    return rows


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


def flagged(rows: pl.DataFrame, is_bad: Mask, cause: str | Callable[[int], str]) -> pl.DataFrame:
    """With the cause as the `problem` of the bad rows that have none yet."""
    if not is_bad.any():
        return rows
    problems = rows["problem"].to_list() if "problem" in rows.columns else [None] * len(rows)
    for row in np.flatnonzero(is_bad).tolist():
        problems[row] = problems[row] or (cause if isinstance(cause, str) else cause(row))
    return with_columns(rows, problem=strings(problems))


def checked(rows: pl.DataFrame, where: str, default_confidence: float | None, *, strict: bool) -> pl.DataFrame:
    """A reader's rows with every column, confidences as numbers, and `scored` for those that had one.

    `where` ends in the word for the rows, such as `file.csv, line`. The `problem` of a bad record names its place.
    """
    rows = with_columns(
        rows, **{name: nulls(len(rows)) for name in ("confidence", *DETAILS) if name not in rows.columns}
    )
    given = rows["confidence"].cast(pl.String)
    score = mapped(given, _confidence, pl.Float64).to_numpy()
    scored = matching(given, "")
    rows = with_triple_checked(rows)
    rows = flagged(
        rows,
        scored & np.isnan(score),
        lambda row: f"the confidence {_bare(given[row])[:60]} is not a number from 0 to 1",
    )
    if "problem" in rows.columns and (bad := rows["problem"].count()) and (strict or bad > len(rows) / 2):
        refuse_problems(
            rows, where, "" if strict or len(rows) == 1 else f"; {bad:,} of its {len(rows):,} records are bad"
        )
    for name in _NEGATED.keys() & set(rows.columns):
        rows = flagged(rows, matching(rows[name].cast(pl.String), _NEGATED[name]), "the statement is negated")
    problems = nulls(len(rows))
    if "problem" in rows.columns:
        problems = rows.select(pl.format("{}: {}", place(rows, where), "problem")).to_series()
    confidence = np.where(np.isnan(score), UNSCORED if default_confidence is None else default_confidence, score)
    columns = {part: rows[part].fill_null(NAME) if rows[part].has_nulls() else rows[part] for part in TRIPLE}
    columns |= {name: rows[name] for name in DETAILS}
    return pl.DataFrame({**columns, "scored": scored, "confidence": confidence, "problem": problems})


def with_triple_checked(rows: pl.DataFrame) -> pl.DataFrame:
    for part in TRIPLE:
        if rows[part].has_nulls():
            rows = flagged(rows, ~matching(rows[part], ""), f"the {part} is missing")
        rows = flagged(rows, matching(rows[part], "^<<"), "a candidate cannot hold a triple")
    rows = flagged(rows, matching(rows["subject"], '^"'), "a literal cannot be a subject")
    return flagged(rows, matching(rows["predicate"], '^["_]'), "the predicate must be an IRI")


def _bare(text: str) -> str:
    """A confidence may be given as a literal."""
    return text.split('"')[1].strip() if text.startswith('"') and text.count('"') > 1 else text.strip()


def _confidence(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", _bare(text))
    with suppress(ValueError):
        number = round(float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1), 12)
        return number if 0 <= number <= 1 else None
    return None


def place(rows: pl.DataFrame, where: str) -> pl.Expr:
    """Such as `file.json, line 3, record 2`."""
    whole = pl.lit(where.rpartition(",")[0] or where)
    line = pl.coalesce(f"{where} " + pl.col("line").cast(pl.String), whole) if "line" in rows.columns else whole
    return pl.concat_str(line, ", record " + pl.col("item"), ignore_nulls=True) if "item" in rows.columns else line


def refuse_problems(rows: pl.DataFrame, where: str, remark: str = "") -> None:
    """Stop at the first bad row."""
    bad = rows.drop_nulls("problem").head(1) if "problem" in rows.columns else rows.clear()
    for found, cause, *triple in bad.select(place(rows, where), "problem", *TRIPLE).rows() if len(bad) else ():
        raise InputError(f"{found}: {cause}{f', in {written(triple)}' * any(triple)}{remark}")
