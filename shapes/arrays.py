"""Grouping and joining on integer arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgpop import settings

Ints = NDArray[np.signedinteger[Any]]
"""Of 64 bits, unless they are only kept."""
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def numbered(*keys: Ints) -> tuple[Ints, Ints]:
    """A number for each row's combination of keys, in their sorted order, and one row for each number."""
    code = np.zeros(size := len(keys[0]), dtype=np.int64)
    if size <= 1:
        return code, code
    for key in keys:
        low, span = key.min(initial=0), int(key.max(initial=0)) - int(key.min(initial=0)) + 1
        if int(code.max()) * span >= 2**62:
            code = numbered(code)[0]
        code *= span
        code += key
        code -= low
    order = stable_order(code)
    code, is_first = code[order], np.ones(size, dtype=bool)
    np.not_equal(code[1:], code[:-1], out=is_first[1:])
    code[order] = is_first.cumsum()
    code -= 1
    return code, order[is_first]


def stable_order(codes: Ints) -> Ints:
    """Of codes that are not negative. Sorting them with their rows packed in is several times faster than `argsort`."""
    bits = len(codes).bit_length()
    if int(codes.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(codes, kind="stable")
    packed = codes.astype(np.int64) << bits
    packed |= np.arange(len(codes))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def grouped_order(group: Ints, values: Floats) -> Ints:
    """By group, then by rising value. Earlier rows win ties."""
    order = np.argsort(values, kind="stable")
    return order[stable_order(group[order])]


def parts(size: int, least: int = 0) -> list[slice]:
    """So many rows in even parts, which bound the memory that work on them takes. There is always one."""
    count = max(-(-size // max(settings.PART_SIZE, least)), 1)
    return [slice(n * size // count, (n + 1) * size // count) for n in range(count)]


def sorted_distinct(codes: Ints) -> Ints:
    """NumPy's `unique` hashes first, which is many times slower."""
    codes = np.sort(codes)
    return np.compress(np.diff(codes, prepend=codes[:1] - 1) != 0, codes)


def matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """All (i, j) with left[i] == right[j], in order of i. Keys are small and not negative."""
    counts = np.bincount(right, minlength=left.max(initial=-1) + 1)
    i, place = runs((counts.cumsum() - counts)[left], counts[left])
    return i, stable_order(right)[place]


def runs(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of consecutive numbers laid end to end: the run of each number, and the number."""
    run = np.repeat(np.arange(len(starts)), lengths)
    return run, (starts - (lengths.cumsum() - lengths))[run] + np.arange(len(run))


def find(codes: Ints, among: Ints) -> Ints:
    """Where each code stands in a sorted array, or -1."""
    if not len(among):
        return np.full(np.shape(codes), -1)
    position = np.minimum(np.searchsorted(among, codes), len(among) - 1)
    return np.where(among[position] == codes, position, -1)


def total(group: Ints, values: Floats | Mask, size: int = 0) -> Floats:
    return np.bincount(group, values, size).astype(float)


def greatest(group: Ints, values: Floats | Mask, size: int = 0) -> Floats:
    """The largest value of each group, and at least 0."""
    result = np.zeros(max(size, group.max(initial=-1) + 1))
    np.maximum.at(result, group, np.asarray(values, dtype=float))
    return result


def ranks(group: Ints, values: Floats) -> Ints:
    """Each row's place in its group, from 0 for the largest value. Earlier rows win ties."""
    order = grouped_order(group, -values)
    counts = np.bincount(group)
    result = np.empty(len(group), dtype=np.int64)
    result[order] = np.arange(len(group)) - (counts.cumsum() - counts)[group[order]]
    return result


def beyond_best(group: Ints, values: Floats) -> Floats:
    """Each group's sum without its greatest value."""
    return np.maximum(total(group, values) - greatest(group, values), 0)


def greatest_other(group: Ints, values: Floats) -> Floats:
    """For each row, the largest value among the other rows of its group, and at least 0."""
    best = greatest(group, values)
    on_top = values == best[group]
    second = np.where(total(group, on_top) > 1, best, greatest(group, values * ~on_top))
    return np.where(on_top, second[group], best[group])


def best_rows(group: Ints, values: Floats, size: int) -> Ints:
    """The first row with each group's largest value, or -1 for an empty group."""
    top, rows = np.full(size, -np.inf), np.full(size, -1)
    np.maximum.at(top, group, values)
    on_top = np.flatnonzero(values == top[group])[::-1]
    rows[group[on_top]] = on_top
    return rows


def best_other(group: Ints, values: Floats) -> Ints:
    """For each row, the other row of its group with the largest value, or -1."""
    size, rows = group.max(initial=-1) + 1, np.arange(len(group))
    best = best_rows(group, values, size)[group]
    others = np.flatnonzero(best != rows)
    return np.where(best == rows, pick(others, best_rows(group[others], values[others], size))[group], best)


def marked(rows: Ints, size: int) -> Mask:
    mask = np.zeros(size, dtype=bool)
    mask[rows] = True
    return mask


def cells(matrix: csr_array, rows: Ints, columns: Ints) -> Floats:
    return np.asarray(matrix[rows, columns], dtype=float) if len(rows) else np.zeros(0)


def entries(matrix: csr_array, rows: Ints) -> tuple[Ints, Ints, Floats]:
    """The non-zero cells of some rows: the position in `rows`, the column and the value."""
    starts = matrix.indptr[rows]
    row, place = runs(starts, matrix.indptr[rows + 1] - starts)
    return row, matrix.indices[place].astype(np.int64), matrix.data[place]


def adjacency(pairs: Ints, size: int) -> list[tuple[int, ...]]:
    """For each number below `size`, the second halves of the pairs that start with it."""
    values = tuple(pairs[1][np.argsort(pairs[0], kind="stable")].tolist())
    ends = np.bincount(pairs[0], minlength=size).cumsum().tolist()
    return [values[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def pick(values: NDArray[Any], rows: Ints, otherwise: float = -1) -> NDArray[Any]:
    """The values at some rows, and `otherwise` where the row is -1."""
    return np.append(values, [otherwise])[rows]


def strongest(group: Ints, values: Floats, labels: Ints, size: int) -> tuple[Floats, Ints]:
    """Each group's largest positive value and its label, or 0 and -1."""
    positive = values > 0
    row = best_rows(group[positive], values[positive], size)
    return pick(values[positive], row, 0), pick(labels[positive], row)


def nothing(*shape: int) -> Ints:
    return np.zeros((*shape, 0), dtype=np.int64)
