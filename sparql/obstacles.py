"""Terms that an endpoint cannot hold, found without writing to it."""

import math

import polars as pl

from kgpop.shapes.literals import Literal, canonical
from kgpop.shapes.terms import ILLEGAL_IRI, frame
from kgpop.shapes.vocabulary import RDF, XSD
from kgpop.sparql.graph import Graph, TooLarge

# Virtuoso cuts off a longer IRI, and no update removes a NaN or an XML literal from it. A query cannot reveal
# that, and a trial could harm the store, so these hold for every endpoint.
LONGEST_IRI = 1_800
_PERMANENT = rf'^"NaN"\^\^<{XSD.base}|"\^\^{RDF.XMLLiteral}$'
# What every server keeps needs no question.
_COMMON = (
    rf'"(@[a-z]+(-[a-z0-9]+)*)?$|^"(true|false)"\^\^{XSD.boolean}$|^"-?\d{{1,15}}"\^\^{XSD.integer}$'
    rf'|^"-?\d{{1,9}}(\.\d{{1,6}})?"\^\^{XSD.decimal}$|^"[12]\d{{3}}(-\d\d-\d\d)?"\^\^({XSD.date}|{XSD.gYear})$'
)
# Virtuoso stores longer literals, but fails on them in VALUES.
_LONGEST_ASKED = 1_000


def find_obstacles(graph: Graph, terms: pl.Series) -> dict[str, str]:
    iris, literals = (terms.filter(terms.str.starts_with(start)) for start in '<"')
    unnameable = [iri for iri in iris.filter(iris.str.contains(ILLEGAL_IRI)) if not graph.can_name(iri)]
    found = dict.fromkeys(unnameable, "is an IRI that the endpoint holds with characters which no query can have")
    found |= dict.fromkeys(iris.filter(iris.str.len_bytes() > LONGEST_IRI), "is too long an IRI for an endpoint")
    if literals.is_empty():
        return found
    permanent = literals.str.contains(_PERMANENT)
    found |= dict.fromkeys(literals.filter(permanent), "is a value that some endpoints can never remove again")
    unusual = literals.filter(~permanent & ~literals.str.contains(_COMMON)).to_list()
    for start in range(0, len(unusual), graph.values_batch):
        changed = _not_echoed(graph, unusual[start : start + graph.values_batch])
        found |= dict.fromkeys(changed, "is a value that the endpoint cannot hold")
    return found


def _not_echoed(graph: Graph, literals: list[str]) -> list[str]:
    """The literals that the server refuses to read, or reads as something else."""
    asked = [Literal(text[:_LONGEST_ASKED], suffix) for text, suffix in map(Literal.parse, literals)]
    values = frame(((str(literal),) for literal in asked), ("value",))
    try:
        rows = graph.answer("echo", values.with_row_index("key"))
    except TooLarge:
        half = len(literals) // 2
        return _not_echoed(graph, literals[:half]) + _not_echoed(graph, literals[half:]) if half else literals
    echoes = dict(zip(rows["key"], canonical(rows["value"]), strict=True))
    sent = enumerate(canonical(values["value"]))
    return [literals[key] for key, term in sent if not _is_same(term, echoes.get(key) or '""')]


def _is_same(term: str, echo: str) -> bool:
    sent, received = Literal.parse(term), Literal.parse(echo)
    if sent.datatype == XSD.boolean:  # Virtuoso gives it as a number here, though not from a graph
        return True
    if sent.datatype in (XSD.double, XSD.float) and not received.fault and sent.suffix == received.suffix:
        return math.isclose(float(sent.text), float(received.text), rel_tol=1e-5)  # it rounds only its answers
    return sent == received
