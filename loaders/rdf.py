"""RDF in every syntax that Oxigraph reads."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, Any

import polars as pl
import pyoxigraph as ox

from kgpop.loaders.language_tags import OddTags
from kgpop.loaders.nesting import limit_nesting
from kgpop.loaders.streams import LONGEST_LINE, Source
from kgpop.shapes.terms import chunks, escape_iri, frame, nodes, triples_of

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
_BATCH = 1_000
_COMMENTS = rb"(?:\s|#[^\n]*+)*+"
_XML = re.compile(rb"\s*<(\?xml|!DOCTYPE|!--|rdf:RDF)")
_TURTLE = re.compile(
    _COMMENTS + rb"(?:\Z|<|_:|@prefix|@base|@version|(?i:prefix|base|version)\s|(?:(?i:graph)|[{\[])\s*<)"
)
_NODE = rb"(?:<[^<>\s]*>|_:\S+)"
_QUAD = re.compile(
    rb'^%s\s+%s\s+(?:%s|"(?:[^"\\\n]|\\.)*+"\S*|<<\(.*\)>>)[ \t]+%s[ \t]*\.' % ((_NODE,) * 4), re.MULTILINE
)


def looks_like_rdf(head: bytes) -> bool:
    return bool(_TURTLE.match(head))


def open_rdf(source: Source, format: str | None = None) -> ox.RdfFormat:
    """The syntax to parse the file in, with its limits set."""
    if b"\0" in source.head[:8]:
        raise source.error("this is not UTF-8 text, as RDF has to be")
    syntax = _syntax_of(source, format)
    limit_nesting(source, syntax)
    return syntax


def _syntax_of(source: Source, format: str | None) -> ox.RdfFormat:
    """The named syntax, else the suffix's. Files named .rdf and .owl hold Turtle about as often as XML."""
    syntax = FORMATS.get(format or "", FORMATS.get(source.suffix))
    if syntax not in (None, ox.RdfFormat.RDF_XML):
        return syntax
    if _XML.match(source.head):
        return ox.RdfFormat.RDF_XML
    if re.match(rb'\s*(\[\s*)?\{\s*"', source.head):
        return ox.RdfFormat.JSON_LD
    has_quads = _QUAD.search(source.head) and not re.search(rb"(?im)^\s*(@?prefix|@?base)\s|'''", source.head)
    return ox.RdfFormat.N_QUADS if has_quads else ox.RdfFormat.TRIG  # which includes Turtle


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


def batches(
    source: Source, syntax: ox.RdfFormat, base: str, on_repair: Callable[[str], None] = lambda cause: None
) -> Iterator[list[ox.Quad]]:
    """Stream a file. Its blank nodes get new labels, so that those of two files stay apart."""
    with naming_errors(source):
        if syntax not in (ox.RdfFormat.JSON_LD, ox.RdfFormat.RDF_XML):
            yield from turtle_batches(source.stream, syntax, base_iri=base, rename_blank_nodes=True)
            return
        # The strict parser drops a JSON-LD triple with an odd IRI or language, and says nothing.
        quads = ox.parse(source.stream, syntax, base_iri=base, rename_blank_nodes=True, lenient=True)
        while batch := list(islice(quads, _BATCH)):
            yield _legal(batch, on_repair)


def turtle_batches(
    stream: IO[bytes], syntax: ox.RdfFormat, start: bytes = b"", **options: Any
) -> Iterator[list[ox.Quad]]:
    tags = OddTags()
    quads = ox.parse(tags.stream(stream, start), syntax, **options)
    while batch := list(islice(quads, _BATCH)):
        yield tags.restored(batch)


def _legal(quads: list[ox.Quad], on_repair: Callable[[str], None]) -> list[ox.Quad]:
    with suppress(SyntaxError, MemoryError):
        if list(ox.parse(ox.serialize(quads, format=ox.RdfFormat.N_QUADS), ox.RdfFormat.N_QUADS)) == quads:
            return quads

    def legal(term: Any) -> Any:
        if isinstance(term, ox.Triple):
            return ox.Triple(*map(legal, term))
        if isinstance(term, ox.Literal) and term.language:
            text, _, tag = str(term).rpartition("@")
            return next(nodes([f"{text}@{tag.replace('_', '-')}"]))
        if isinstance(term, ox.Literal):
            return ox.Literal(term.value, datatype=legal(term.datatype))
        if not isinstance(term, ox.NamedNode):
            return term
        with suppress(ValueError):
            return ox.NamedNode(term.value)
        on_repair(f"{term.value[:100]!r} is not a valid IRI")
        try:
            return ox.NamedNode(escape_iri(term.value))
        except ValueError as error:
            raise SyntaxError(f"{term.value[:100]!r} is not a valid IRI ({error})") from None

    # By JSON-LD's rules a key that its context does not define states nothing.
    return [ox.Quad(*map(legal, quad)) for quad in quads if ":" in quad.predicate.value]


def read_triples(source: Source) -> pl.DataFrame:
    """All triples of a file, from whichever graph. Relative IRIs, as in `<#Shape>`, resolve against its name."""
    base = f"urn:kgpop:file:/{source.iri.rpartition('/')[2]}"
    quads = (quad.triple for batch in batches(source, open_rdf(source), base) for quad in batch)
    return pl.concat([frame([]), *map(triples_of, chunks(quads))])
