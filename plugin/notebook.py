"""How results show in a notebook."""

from collections.abc import Mapping
from html import escape

import polars as pl

_ROWS = 20


def table_html(summary: Mapping[str, object], rows: pl.DataFrame | None = None) -> str:
    def line(tag: str, cells: tuple[object, ...]) -> str:
        return (
            "<tr>" + "".join(f"<{tag}>{escape('' if cell is None else str(cell))}</{tag}>" for cell in cells) + "</tr>"
        )

    tables = ["".join(line("td", item) for item in summary.items())]
    if rows is not None:
        more = f"<caption>the first {_ROWS} of {len(rows):,} rows</caption>" * (len(rows) > _ROWS)
        tables.append(
            more + line("th", tuple(rows.columns)) + "".join(line("td", row) for row in rows.head(_ROWS).rows())
        )
    return "".join(f"<table>{table}</table>" for table in tables if table)
