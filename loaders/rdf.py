"""RDF in every syntax that Oxigraph reads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from kgpop.loaders.streams import LONGEST_LINE, Source
from kgpop.shapes.terms import chunks, frame, triples_of

FORMATS = {
    "nt": ox.RdfFormat.N_TRIPLES,
    "ntriples": ox.RdfFormat.N_TRIPLES,
    "nq": ox.RdfFormat.N_QUADS,
    "nquads": ox.RdfFormat.N_QUADS,
    "ttl": ox.RdfFormat.TURTLE,
    "ttls": ox.RdfFormat.TURTLE,
    "turtle": ox.RdfFormat.TURTLE,
    "trig": ox.RdfFormat.TRIG,
    "n3": ox.RdfFormat.N3,
    "rdf": ox.RdfFormat.RDF_XML,
    "owl": ox.RdfFormat.RDF_XML,
    "xml": ox.RdfFormat.RDF_XML,
    "jsonld": ox.RdfFormat.JSON_LD,
}
_COMMENTS = rb"(?:\s|#[^\n]*+)*+"
_XML = re.compile(rb"\s*<(\?xml|!DOCTYPE|!--|rdf:RDF)")
_TURTLE = re.compile(_COMMENTS + rb"(?:\Z|<|_:|@prefix|@base|(?i:prefix|base)\s)")


def looks_like_rdf(head: bytes) -> bool:
    return bool(_TURTLE.match(head))


def syntax_of(source: Source, format: str | None = None) -> ox.RdfFormat:
    """The named syntax, else the suffix's. Files named .rdf and .owl hold Turtle about as often as XML."""
    syntax = FORMATS.get(format or "", FORMATS.get(source.suffix))
    if syntax not in (None, ox.RdfFormat.RDF_XML):
        return syntax
    if _XML.match(source.head):
        return ox.RdfFormat.RDF_XML
    is_json = re.match(rb'\s*(\[\s*)?\{\s*"', source.head)
    return ox.RdfFormat.JSON_LD if is_json else ox.RdfFormat.TURTLE


@contextmanager
def naming_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        raise source.error(cause_of(error), error.lineno) from None
    except MemoryError:
        raise source.error(f"a term is longer than {LONGEST_LINE >> 20} MB") from None


def cause_of(error: SyntaxError) -> str:
    return re.sub(r"^Parser error (at|between) [^:]*: ", "", error.msg)[:300]


def quads(source: Source, syntax: ox.RdfFormat) -> Iterator[ox.Quad]:
    """Stream a file. Its blank nodes get new labels, so that those of two files stay apart."""
    with naming_errors(source):
        yield from ox.parse(source.stream, syntax, rename_blank_nodes=True)


def read_triples(source: Source) -> pl.DataFrame:
    """All triples of a file without named graphs. Relative IRIs, as in `<#Shape>`, resolve against it."""
    base = f"urn:kgpop:file:/{Path(source.name).name.encode().hex()}"
    parser = ox.parse(
        source.stream, syntax_of(source), base_iri=base, without_named_graphs=True, rename_blank_nodes=True
    )
    with naming_errors(source):
        return pl.concat([frame([]), *map(triples_of, chunks(parser))])
