"""The page on which a curator reviews a run."""

from collections.abc import Callable, Mapping

import polars as pl

from kgpop.review.page import render
from kgpop.shapes.columns import positions
from kgpop.shapes.terms import TRIPLE, local_name, text_of

MOST_ROWS = 200_000
_SOURCES_SHOWN = 5


def decisions_page(
    table: pl.DataFrame,
    summary: Mapping[str, object],
    min_confidence: float,
    find_labels: Callable[[pl.Series], dict[str, str]],
    suspects_first: bool,
) -> str:
    """The charts count every decision. The list has the first MOST_ROWS by confidence."""
    rows = table.sort("confidence", descending=not suspects_first, maintain_order=True).head(MOST_ROWS)
    rival = [f"rival_{part}" for part in TRIPLE]
    rows = rows.with_columns(
        pl.col("lost_to").str.splitn(" ", 3).struct.rename_fields(rival).struct.unnest(),
        shown=pl.col("sources").list.head(_SOURCES_SHOWN),
    )
    terms = pl.concat([table["predicate"], *rows.select(*TRIPLE, *rival, "focus")]).drop_nulls().unique().sort()
    labels = find_labels(terms)
    plain = [
        local_name(term).replace("_", " ") if term[0] == "<" else text
        for term, text in zip(terms, text_of(terms), strict=True)
    ]
    texts = (
        pl.concat([*rows.select("reason", "clue", "links", "text", "extractor", "decision"), rows["shown"].explode()])
        .drop_nulls()
        .unique()
        .sort()
    )

    def tally(key: pl.Expr) -> list[tuple[object, ...]]:
        counts = ((pl.col("decision") == name).sum().alias(name) for name in ("accepted", "rejected", "known"))
        return (
            table.group_by(key.alias("key"))
            .agg(counts)
            .sort(pl.sum_horizontal(pl.exclude("key")), "key", descending=True)
            .rows()
        )

    by_clue = table.drop_nulls("clue").group_by("clue").len().sort("len", "clue", descending=[True, False])
    number = {text: n for n, text in enumerate(texts)}
    data = {
        "summary": summary,
        "threshold": min_confidence,
        "histogram": tally((pl.col("confidence") * 20 + 1e-9).floor().clip(0, 19)),
        "relations": tally(pl.lit(pl.Series(positions(table["predicate"], terms)))),
        "clues": by_clue.head(50).rows(),
        "terms": terms.to_list(),
        "names": [labels.get(term, name) for term, name in zip(terms, plain, strict=True)],
        "texts": texts.to_list(),
        "confidence": rows["confidence"].round(3).to_list(),
        "sources": [[number[source] for source in shown or ()] for shown in rows["shown"].to_list()],
        "source_count": rows["sources"].list.len().fill_null(0).to_list(),
        **{name: positions(rows[name], terms).tolist() for name in (*TRIPLE, *rival, "focus")},
        **{
            name: positions(rows[name], texts).tolist()
            for name in ("decision", "reason", "clue", "links", "text", "extractor")
        },
    }
    return render("decisions", data)
