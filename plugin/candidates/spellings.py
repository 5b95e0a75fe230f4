"""An IRI can be spelled raw or percent-encoded, and as a browser shows it. The graph's own spelling wins."""

import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import quote, unquote

import polars as pl

from kgpop.shapes.columns import distinct, grouped, mapped, replaced, those_matching, with_columns
from kgpop.shapes.terms import escape_iri, frame, iri_as_spelled, literal, text_of
from kgpop.sparql.census import Census
from kgpop.sparql.graph import Graph

_ILLEGAL = r"%(?i:2[02]|3[CE]|5[BCDE]|60|7[BCD]|25)"
_HAS_TWO_SPELLINGS = rf"^<[^<].*([^\x00-\x7f]|%[89A-Fa-f]|{_ILLEGAL})"
_ENCODED = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")
_SITE = r"^<https?://[^/>]*/(?:[^/#>]*[/#])?"
_PROBES = 20
_RAW = re.compile(r"[^\x00-\x7f]+")


def _other_spellings(graph: Graph, term: str) -> list[str]:
    others = [_RAW.sub(lambda text: quote(text[0]), term)]
    if "%" in term and "\\" not in term:
        others.append(f"<{escape_iri(_ENCODED.sub(lambda text: unquote(text[0]), term[1:-1]))}>")
        if re.search(_ILLEGAL, term) and graph.takes_illegal_iris:
            others += [iri_as_spelled(re.sub(_ILLEGAL, lambda text: unquote(text[0]), one[1:-1])) for one in others]
    return [other for other in dict.fromkeys(others) if other != term]


def _doubtful(terms: pl.Series, census: Census | None) -> list[str]:
    """Those that the graph may spell otherwise."""
    if census:
        terms = terms.filter(terms.str.contains("%") | terms.is_in(mapped(census.encoded, unquote).implode()))
    return those_matching(terms, _HAS_TWO_SPELLINGS)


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


class Spellings:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._native: set[str] = set()
        """The sites that the graph is known to spell as candidates do."""

    def held(self, term: str) -> str | None:
        return held_spellings(self._graph, [term]).get(term)

    def respelled(self, rows: pl.DataFrame, census: Census | None = None) -> pl.DataFrame:
        """A census of the whole graph saves asking it about the nodes."""
        for position, columns in (("node", ("subject", "object")), ("relation", ("predicate",))):
            counted = census if position == "node" else None
            held_among = counted.held if counted else partial(_held, self._graph, position=position)
            terms = distinct(pl.concat([rows[column] for column in columns]), in_order=False)
            others = [
                (term, other) for term in _doubtful(terms, counted) for other in _other_spellings(self._graph, term)
            ]
            others += [
                (term, spelled)
                for term in self._foreign(terms, position)
                for other in _other_sites(term)
                for spelled in (other, *_other_spellings(self._graph, other))
            ]
            held = held_among([other for _, other in others]) if others else set()
            if spelled := {term: other for term, other in others if other in held}:
                own = held_among(list(spelled))
                spelled = {term: other for term, other in spelled.items() if term not in own}
                rows = with_columns(rows, **{column: replaced(rows[column], spelled) for column in columns})
        return rows

    def _foreign(self, terms: pl.Series, position: str) -> list[str]:
        """The IRIs of sites that the graph may spell otherwise. A few of a site's IRIs show whether it does."""
        by_site = {site: own for site, own in grouped(terms, _SITE).items() if site not in self._native}
        probes = {term: site for site, own in by_site.items() for term in own[:: len(own) // _PROBES + 1]}
        if probes:
            self._native.update(probes[term] for term in _held(self._graph, list(probes), position))
        return [term for site, terms in by_site.items() if site not in self._native for term in terms]


def _other_sites(term: str) -> list[str]:
    """A browser shows an entity under https, and at the address of its page."""
    rest = term.partition("://")[2]
    paths = (
        rest,
        re.sub("^([^/]*)/page/", r"\1/resource/", rest),
        re.sub("^([^/]*)/wiki/(?=[QP]\\d)", r"\1/entity/", rest),
    )
    return [
        other
        for scheme in ("http", "https")
        for path in dict.fromkeys(paths)
        if (other := f"<{scheme}://{path}") != term
    ]
