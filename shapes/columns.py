"""Look-ups in columns of text, at any length.

A call into Polars costs as much as a Python loop over a few hundred rows. One candidate takes some hundred such
calls, so short columns stay in Python. Patterns must mean the same to both.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from kgpop.shapes.arrays import Ints, Mask

SHORT = 150


def strings(values: Sequence[str | None], name: str = "") -> pl.Series:
    return pl.Series(name, values, pl.String)


def matching(column: pl.Series, pattern: str) -> Mask:
    """Where the pattern occurs. It does not in a null."""
    if len(column) > SHORT:
        return column.str.contains(pattern).fill_null(False).to_numpy()
    search = re.compile(pattern).search
    return np.array([text is not None and search(text) is not None for text in column.to_list()], dtype=bool)


def those_matching(column: pl.Series, pattern: str) -> list[str]:
    """The distinct values in which the pattern occurs, sorted."""
    if len(column) > SHORT:
        return column.filter(column.str.contains(pattern)).unique().sort().to_list()
    search = re.compile(pattern).search
    return sorted({text for text in column.to_list() if text is not None and search(text)})


def grouped(column: pl.Series, pattern: str) -> Mapping[str, Sequence[str] | pl.Series]:
    """The values in which the pattern occurs, sorted, by the text that it matches."""
    if len(column) > SHORT:
        rows = pl.DataFrame({"text": column, "key": column.str.extract(pattern, 0)}).drop_nulls().sort("text")
        keys, texts = rows.group_by("key").agg("text")
        return dict(zip(keys, texts, strict=True))
    search, groups = re.compile(pattern).search, dict[str, list[str]]()
    for text in those_matching(column, pattern):
        if found := search(text):
            groups.setdefault(found[0], []).append(text)
    return groups


def distinct(column: pl.Series, *, in_order: bool = True) -> pl.Series:
    """Without null."""
    if len(column) <= SHORT:
        return strings(sorted(set(column.to_list()) - {None}))
    return column.drop_nulls().unique().sort() if in_order else column.drop_nulls().unique()


def take(column: pl.Series, rows: Ints | pl.Series) -> pl.Series:
    if len(rows) > SHORT or column.dtype != pl.String:
        return column.gather(rows)
    return strings([column[row] for row in np.asarray(rows).tolist()], column.name)


def gathered(rows: pl.DataFrame, order: Ints) -> pl.DataFrame:
    """Some rows. Columns of text that hold nothing take no memory."""
    if len(order) <= SHORT:
        return rows[order]
    empty = {column.name for column in rows.get_columns() if column.dtype == pl.String and not column.count()}
    filled = rows.drop(empty)[order]
    return pl.DataFrame({name: nulls(len(order)) if name in empty else filled[name] for name in rows.columns})


def interned(column: pl.Series) -> pl.Series:
    """The same texts, with each held once and nothing else kept alive."""
    values = column.drop_nulls().unique() + ""
    return (
        pl.concat([values, nulls(1)], rechunk=True)
        .gather(positions(column, values) % (len(values) + 1))
        .alias(column.name)
    )


def positions(terms: pl.Series, among: pl.Series) -> Ints:
    """Where each term stands in `among`, which has no repeats, or -1."""
    if len(terms) + len(among) > 4 * SHORT:
        found = terms.to_frame("term").join(
            among.to_frame("term").with_row_index(), on="term", how="left", maintain_order="left"
        )
        return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()
    number = {term: n for n, term in enumerate(among.to_list())}
    return np.array([number.get(term, -1) for term in terms.to_list()], dtype=np.int64)


def places(terms: pl.Series, among: pl.Series) -> Ints:
    """In a sorted column that is not empty, or one past its end. It does not read all of that column."""
    place = among.search_sorted(terms).to_numpy().astype(np.int64)
    is_there = (among.gather(np.minimum(place, len(among) - 1)) == terms).to_numpy()
    return np.where(is_there, place, len(among))


def replaced(column: pl.Series, new: Mapping[str, str]) -> pl.Series:
    if not new:
        return column
    if len(column) > SHORT:
        return column.replace(new)
    return strings([new.get(text, text) for text in column.to_list()], column.name)


def whole_numbers(column: pl.Series) -> pl.Series:
    """The first run of digits in each row."""
    if len(column) > SHORT:
        return column.str.extract(r"\d+", 0).cast(pl.Int64)
    found = (text and re.search(r"\d+", text) for text in column.to_list())
    return pl.Series(column.name, [int(digits[0]) if digits else None for digits in found], pl.Int64)


def with_columns(rows: pl.DataFrame, **columns: pl.Series) -> pl.DataFrame:
    """With some columns added or replaced. Unlike the method of that name, it plans no query."""
    return pl.DataFrame({column.name: column for column in rows.get_columns()} | columns)


def mapped(column: pl.Series, function: Callable[[str], object], dtype: type[pl.DataType] = pl.String) -> pl.Series:
    """The function of each value that is not null. In a long column it is called once for each distinct one."""
    if len(column) <= SHORT:
        return pl.Series(column.name, [None if text is None else function(text) for text in column.to_list()], dtype)
    if not column.count() and dtype is pl.String:
        return nulls(len(column)).alias(column.name)
    values = column.drop_nulls().unique()
    results = pl.Series(column.name, [*map(function, values.to_list()), None], dtype)
    return results.gather(positions(column, values) % len(results))


def nulls(size: int) -> pl.Series:
    return _nulls(1 << size.bit_length()).slice(0, size)


@cache
def _nulls(size: int) -> pl.Series:
    return pl.Series("", [], pl.String).clear(size)


def scattered(column: pl.Series, rows: Ints, values: pl.Series) -> pl.Series:
    """With other values in some rows, which are in order."""
    return values if len(rows) == len(column) else column.clone().scatter(rows, values)
