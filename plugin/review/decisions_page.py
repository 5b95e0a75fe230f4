"""The page on which a curator reviews a run."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from kgpop.review.details import Details
from kgpop.review.page import render
from kgpop.review.titles import TITLES
from kgpop.shapes.columns import positions
from kgpop.shapes.terms import TRIPLE, local_name, text_of

MOST_ROWS = 200_000
_SOURCES_SHOWN, _EFFECTS_SHOWN = 5, 6
_TEXTS = ("decision", "reason", "clue", "links", "text", "extractor", "verdict")
_RIVAL = [f"rival_{part}" for part in TRIPLE]


def decisions_page(
    table: pl.DataFrame,
    details: Details,
    heading: Mapping[str, object],
    find_labels: Callable[[pl.Series], dict[str, str]],
) -> str:
    """The charts count every decision. The list has the first MOST_ROWS by confidence, the known ones last."""
    is_known = pl.col("decision") == "known"
    rows = table.sort(is_known, "confidence", descending=[False, details.state != "audit"], maintain_order=True).head(
        MOST_ROWS
    )
    rows = rows.with_columns(
        pl.col("lost_to").str.splitn(" ", 3).struct.rename_fields(_RIVAL).struct.unnest(),
        shown=pl.col("sources").list.head(_SOURCES_SHOWN),
    )
    terms = pl.concat([table["predicate"], *rows.select(*TRIPLE, *_RIVAL, "focus")]).drop_nulls().unique().sort()
    labels = find_labels(terms)
    plain = [
        local_name(term).replace("_", " ") if term[0] == "<" else text
        for term, text in zip(terms, text_of(terms), strict=True)
    ]
    texts = pl.concat([*rows.select(_TEXTS), rows["shown"].explode()]).drop_nulls().unique().sort()
    number = {text: n for n, text in enumerate(texts)}
    places = rows.select(TRIPLE).with_row_index().unique(TRIPLE, keep="first")
    data = {
        **heading,
        **_charts(table, terms),
        **_effects(rows, details),
        "inputs": details.inputs,
        "state": details.state,
        "questions": details.questions.join(places, on=TRIPLE, maintain_order="left")
        .select("index", "sampling")
        .rows(),
        "terms": terms.to_list(),
        "names": [labels.get(term, name) for term, name in zip(terms, plain, strict=True)],
        "texts": texts.to_list(),
        "confidence": rows["confidence"].round(4).to_list(),
        "sources": [[number[source] for source in shown or ()] for shown in rows["shown"].to_list()],
        "source_count": rows["sources"].list.len().fill_null(0).to_list(),
        **{name: positions(rows[name], terms).tolist() for name in (*TRIPLE, *_RIVAL, "focus")},
        **{name: positions(rows[name], texts).tolist() for name in _TEXTS},
    }
    return render("decisions", data)


def _charts(table: pl.DataFrame, terms: pl.Series) -> dict[str, object]:
    def tally(key: pl.Expr) -> list[tuple[object, ...]]:
        counts = ((pl.col("decision") == name).sum().alias(name) for name in ("accepted", "rejected", "known"))
        tallied = table.group_by(key.alias("key")).agg(counts)
        return tallied.sort(pl.sum_horizontal(pl.exclude("key")), "key", descending=True).rows()

    by_clue = table.drop_nulls("clue").group_by("clue").len().sort("len", "clue", descending=[True, False])
    return {
        "histogram": tally((pl.col("confidence") * 20 + 1e-9).floor().clip(0, 19)),
        "relations": tally(pl.lit(pl.Series(positions(table["predicate"], terms)))),
        "clues": by_clue.head(50).rows(),
    }


def _effects(rows: pl.DataFrame, details: Details) -> dict[str, object]:
    """For each row, pairs of a title's number and of tenths of log-odds, the strongest first."""
    if not details.effects or not rows["candidate"].count():
        return {"titles": [], "effects": []}
    sums: dict[str, np.ndarray] = {}
    for name, effect in details.effects(rows["candidate"].fill_null(0).to_numpy()).items():
        title = TITLES.get(name, name.replace("_", " "))
        sums[title] = sums.get(title, 0) + effect
    tenths = (
        np.round(10 * np.column_stack(list(sums.values()))).astype(int)
        * rows["candidate"].is_not_null().to_numpy()[:, None]
    )
    strongest = np.argsort(-np.abs(tenths), axis=1, kind="stable")[:, :_EFFECTS_SHOWN]
    pairs = zip(strongest.tolist(), np.take_along_axis(tenths, strongest, axis=1).tolist(), strict=True)
    return {
        "titles": list(sums),
        "effects": [[n for pair in zip(*row, strict=True) if pair[1] for n in pair] for row in pairs],
    }
