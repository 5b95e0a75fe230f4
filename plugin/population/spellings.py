"""An IRI with non-ASCII characters has a raw and a percent-encoded spelling. The graph's own one wins."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

import polars as pl

from kgpop.shapes.terms import escape_iri
from kgpop.sparql.graph import Graph

_HAS_TWO_SPELLINGS = r"^<.*([^\x00-\x7f]|%[89A-Fa-f])"
_ENCODED = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")
_RAW = re.compile(r"[^\x00-\x7f]+")


def _other_spellings(term: str) -> list[str]:
    others = [_RAW.sub(lambda text: quote(text[0]), term)]
    if "%" in term:
        others.append(f"<{escape_iri(_ENCODED.sub(lambda text: unquote(text[0]), term[1:-1]))}>")
    return [other for other in others if other != term]


def _held(graph: Graph, terms: list[str], position: str) -> set[str]:
    found = graph.select("held_terms", pl.Series("term", terms, pl.String).to_frame(), [position])
    return {terms[key] for key in found["key"]}


def held_spellings(graph: Graph, terms: Iterable[str], position: str = "node") -> dict[str, str]:
    """For each IRI that the graph holds in some spelling, that spelling: its own if there are two."""
    options = [(term, other) for term in terms for other in (*_other_spellings(term), term)]
    held = _held(graph, [other for _, other in options], position)
    return {term: other for term, other in options if other in held}


def respelled(graph: Graph, rows: pl.DataFrame) -> pl.DataFrame:
    for position, columns in (("node", ("subject", "object")), ("relation", ("predicate",))):
        terms = pl.concat([rows[column].unique() for column in columns]).unique()
        others = [
            (term, other)
            for term in terms.filter(terms.str.contains(_HAS_TWO_SPELLINGS))
            for other in _other_spellings(term)
        ]
        held = _held(graph, [other for _, other in others], position)
        if spelled := held_spellings(graph, [term for term, other in others if other in held], position):
            rows = rows.with_columns(pl.col(columns).replace(spelled))
    return rows
