"""Records: statements as text, whatever file or object they came from, before any is checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from kgpop import settings
from kgpop.loaders.fields import NODE_FIELDS, Fields, match_fields, states_triples
from kgpop.loaders.streams import Source
from kgpop.loaders.tables import Table, tables
from kgpop.shapes.columns import interned, strings

Record = dict[str, str | None]
"""Text by field. A bad one has a `problem`, and one of several on its line has its number as `item`."""


@dataclass(frozen=True)
class Node:
    name: str | None
    type: str | None = None
    id: str | None = None


@dataclass
class Records:
    fields: Fields
    nodes: dict[str, Node] = field(default_factory=dict)
    """Those of a table of nodes, by id and by name, for the statements of the other inputs."""
    _lines: list[int] = field(default_factory=list)
    _rows: list[Record] = field(default_factory=list)
    _parts: list[pl.DataFrame] = field(default_factory=list)
    """The earlier rows, which take a fifth of the memory as columns."""

    @property
    def count(self) -> int:
        return len(self._rows) + sum(map(len, self._parts))

    def add(self, line: int, record: Record) -> None:
        if "description" in record and not record.get("predicate"):
            record = _described(record)
        self._lines.append(line)
        self._rows.append(record)
        if len(self._rows) == settings.PART_SIZE:
            self._parts.append(
                pl.DataFrame([interned(one) if one.dtype == pl.String else one for one in self._latest()])
            )
            self._lines, self._rows = [], []

    def add_table(self, table: Table) -> None:
        found = match_fields(table.names, self.fields)
        if not states_triples(found):
            self._add_nodes(table)
            return
        width, positions = len(table.names), list(found.items())
        for line, cells in table.rows:
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            record: Record = {name: cells[n] or None for name, n in positions}
            if len(cells) > width and any(cells[width:]):
                record["problem"] = f"the row has {len(cells)} cells and the header {width}"
            self.add(line, record)

    def _add_nodes(self, table: Table) -> None:
        found = match_fields(table.names, NODE_FIELDS)
        for _, cells in table.rows:
            node = Node(**{"name": None} | {name: "".join(cells[n : n + 1]) or None for name, n in found.items()})
            self.nodes |= dict.fromkeys(filter(None, (node.id, node.name)), node)

    def frame(self) -> pl.DataFrame:
        """One column for each field that some record has, and `line`. Empty text is null."""
        return pl.concat([*self._parts, self._latest()], how="diagonal") if self._parts else self._latest()

    def _latest(self) -> pl.DataFrame:
        names = {"subject", "predicate", "object"}.union(*self._rows)
        columns = [_column([row.get(name) for row in self._rows], name) for name in sorted(names)]
        return pl.DataFrame([*columns, pl.Series("line", self._lines, pl.Int64)])


def _column(cells: list[str | None], name: str) -> pl.Series:
    try:
        return strings(cells, name)
    except (UnicodeError, TypeError):  # JSON can hold half of a surrogate pair
        return strings([cell and cell.encode(errors="replace").decode() for cell in cells], name)


def is_node_header(names: list[str], fields: Fields) -> bool:
    return len(match_fields(names, NODE_FIELDS)) == len(NODE_FIELDS) and "subject" not in match_fields(names, fields)


def read_tables(source: Source, fields: Fields, *, with_nodes: bool = False) -> Records | None:
    """None if no row is a header."""
    found = tables(
        source,
        lambda cells: states_triples(match_fields(cells, fields)) or (with_nodes and is_node_header(cells, fields)),
    )
    records = Records(fields)
    for table in found:
        records.add_table(table)
    return records if found else None


def with_nodes(record: Record, nodes: Mapping[str, Node]) -> Record:
    """With the name, type and id of each end that is one of the nodes."""
    for end in ("subject", "object"):
        if node := nodes.get(record.get(end) or ""):
            record[f"{end}_type"] = record.get(f"{end}_type") or node.type
            record[f"{end}_id"], record[end] = record.get(f"{end}_id") or node.id, node.name or record[end]
    return record


def _described(record: Record) -> Record:
    """Where a sentence stands in for the predicate, that is the words between the two names."""
    sentence = record.get("description") or ""
    record = record | {"text": record.get("text") or sentence or None, "predicate": sentence or None}
    for first, second in (("subject", "object"), ("object", "subject")):
        names = [re.escape(record.get(end) or "") for end in (first, second)]
        if all(names) and (
            between := re.match(rf"(?i)(?:the )?{names[0]}\W+(.{{1,60}}?)\W+{names[1]}(?!\w)", sentence)
        ):
            ends = {
                f"{new}{part}": record.get(f"{old}{part}")
                for new, old in (("subject", first), ("object", second))
                for part in ("", "_type", "_id")
            }
            return record | ends | {"predicate": between[1]}
    return record
