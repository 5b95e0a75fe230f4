"""An IRI can be spelled raw or percent-encoded. The graph's own spelling wins."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

import polars as pl

from kgpop.shapes.columns import those_matching
from kgpop.shapes.terms import escape_iri, frame, iri_as_spelled, literal, text_of
from kgpop.sparql.graph import Graph

_ILLEGAL = r"%(?i:2[02]|3[CE]|5[BCDE]|60|7[BCD]|25)"
_HAS_TWO_SPELLINGS = rf"^<.*([^\x00-\x7f]|%[89A-Fa-f]|{_ILLEGAL})"
_ENCODED = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")
_RAW = re.compile(r"[^\x00-\x7f]+")


def _other_spellings(graph: Graph, term: str) -> list[str]:
    others = [_RAW.sub(lambda text: quote(text[0]), term)]
    if "%" in term and "\\" not in term:
        others.append(f"<{escape_iri(_ENCODED.sub(lambda text: unquote(text[0]), term[1:-1]))}>")
        if re.search(_ILLEGAL, term) and graph.takes_illegal_iris:
            others += [iri_as_spelled(re.sub(_ILLEGAL, lambda text: unquote(text[0]), one[1:-1])) for one in others]
    return [other for other in dict.fromkeys(others) if other != term]


def _held(graph: Graph, terms: list[str], position: str) -> set[str]:
    named, unnameable = ([term for term in terms if ("\\" in term) == is_escaped] for is_escaped in (False, True))
    held = {named[key] for key in graph.select("held_terms", frame(zip(named), ("term",)), [position])["key"]}
    if unnameable:
        addresses = frame(zip(map(literal, text_of(unnameable))), ("address",))
        held |= {unnameable[key] for key in graph.select("held_addresses", addresses)["key"]}
    return held


def held_spellings(graph: Graph, terms: Iterable[str], position: str = "node") -> dict[str, str]:
    """For each IRI that the graph holds in some spelling, that spelling: its own if there are two."""
    options = [(term, other) for term in terms for other in (*_other_spellings(graph, term), term)]
    held = _held(graph, [other for _, other in options], position) if options else set()
    return {term: other for term, other in options if other in held}


def respelled(graph: Graph, rows: pl.DataFrame) -> pl.DataFrame:
    for position, columns in (("node", ("subject", "object")), ("relation", ("predicate",))):
        here = those_matching(pl.concat([rows[column] for column in columns]), _HAS_TWO_SPELLINGS)
        others = [(term, other) for term in here for other in _other_spellings(graph, term)]
        held = _held(graph, [other for _, other in others], position) if others else set()
        if spelled := held_spellings(graph, [term for term, other in others if other in held], position):
            rows = rows.with_columns(pl.col(columns).replace(spelled))
    return rows
