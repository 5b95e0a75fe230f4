"""RDF terms as kgpop holds them: strings in N-Triples spelling, in bulk as columns."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any
from urllib.parse import quote, unquote

import polars as pl
import pyoxigraph as ox

from kgpop.errors import InputError
from kgpop.secrets import shown
from kgpop.shapes.columns import replaced, strings, those_matching
from kgpop.shapes.vocabulary import PREFIXES

TRIPLE = ("subject", "predicate", "object")
QUAD = (*TRIPLE, "graph")  # a null graph is the default graph

# A candidate's term may also be a name that the graph has yet to resolve. It then starts with this.
NAME = "?"
# Without brackets `dbr:Ada` is a prefixed name, so only well-known schemes go without slashes.
ABSOLUTE_IRI = r"^(?:[A-Za-z][A-Za-z0-9+.-]*://|(?:urn|mailto|tag|tel|doi|geo):\S)"
PREFIXED = r"[A-Za-z][\w.-]*:[^\s:]+"
LITERAL = r'"(?:[^"\\\n\r]|\\.)*"(?:@[A-Za-z0-9-]+|\^\^<[^<>\s]*>)?'

# Some servers hold IRIs that are not legal ones. Such a term keeps the server's spelling, with `\u` escapes for
# the characters that cannot stand between angle brackets.
ILLEGAL_IRI = r"^<.*([\[\]\\]|#.*#|%[0-9A-Fa-f]?[^0-9A-Fa-f])"

_CHUNK = 100_000
# Beyond ASCII an IRI may hold any character but controls, private-use ones and non-characters.
_NEVER_IN_IRI = r'\x00-\x20<>"{}|^`\\\x7f-\x9f\ue000-\uf8ff\ufdd0-\ufdef\ufff0-\uffff'
_ILLEGAL = re.compile(rf"[{_NEVER_IN_IRI}\[\]]|%(?![0-9A-Fa-f]{{2}})")
_NEVER_IN_BRACKETS = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_ILLEGAL_IN_NAME = re.compile(rf"[{_NEVER_IN_IRI}\[\]%#?]")


def iri(text: str, what: str) -> str:
    """An IRI that the user gave as `what`, checked and spelled."""
    try:
        return str(ox.NamedNode(text.removeprefix("<").removesuffix(">")))
    except ValueError as error:
        raise InputError(f"{what}: {shown(text)!r} is not an absolute IRI ({error})") from None


def expand(name: str) -> str:
    """The IRI for a name with a well-known prefix, such as `dbo:birthPlace`; any other name as it is."""
    prefix, colon, rest = name.partition(":")
    return PREFIXES[prefix] + rest if colon and prefix in PREFIXES and rest[:1].strip() else name


def escape_iri(text: str) -> str:
    """Percent-encode what may not stand in an IRI."""
    address, mark, fragment = _ILLEGAL.sub(lambda match: quote(match[0]), text).partition("#")
    return address + mark + fragment.replace("#", "%23")


def iri_as_spelled(address: str) -> str:
    """The term for an IRI that a server gave, legal or not."""
    return "<" + _NEVER_IN_BRACKETS.sub(lambda match: f"\\u{ord(match[0]):04X}", address) + ">"


def legal_iri(term: str) -> str:
    """The term, with percent-escapes where its IRI is not a legal one."""
    address = text_of([term])[0] if "\\" in term else term[1:-1]
    try:
        return str(ox.NamedNode(address))
    except ValueError:
        return f"<{escape_iri(address)}>"


def mint(base: str, name: str) -> str:
    """The IRI, without brackets, for a name under a namespace."""
    return base + _ILLEGAL_IN_NAME.sub(lambda match: quote(match[0]), name.strip().replace(" ", "_"))


def literal(text: str) -> str:
    return str(ox.Literal(text))


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def nodes(terms: Iterable[str]) -> Iterator[ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple]:
    """The terms, in any Turtle spelling without prefixes, as Oxigraph's objects."""
    document = "".join(f"<a:a> <a:a> {term} .\n" for term in terms)
    return (quad.object for quad in ox.parse(document, ox.RdfFormat.TURTLE, lenient=True))


def text_of(terms: Iterable[str]) -> list[str]:
    """The IRI or lexical form of each term."""
    return [str(node) if isinstance(node, ox.Triple) else node.value for node in nodes(terms)]


def spell(node: object) -> str:
    return f"<<( {node} )>>" if isinstance(node, ox.Triple) else str(node)


def respell(column: pl.Series) -> pl.Series:
    """Give literals their one N-Triples spelling: result formats abbreviate numbers and escape less."""
    odd = those_matching(column, "^[^<_?]")
    return replaced(column, dict(zip(odd, map(spell, nodes(odd)), strict=True))) if odd else column


def written(terms: Iterable[str | None]) -> str:
    """A statement for a message, with its names as they were given."""
    return " ".join((term or "").removeprefix(NAME)[:200] for term in terms).strip()


def local_name(term: str) -> str:
    """The last part of an IRI, decoded; any other term as it is."""
    if not term.startswith("<"):
        return term
    address = term[1:-1].rstrip("/#:")
    return unquote(re.split("[/#]" if re.search("[/#]", address) else ":", address)[-1])


def chunks(quads: Iterator[Any]) -> Iterator[bytes]:
    """The quads as N-Quads. Spelling them in bulk is much faster than taking each apart in Python."""
    while chunk := ox.serialize(islice(quads, _CHUNK), format=ox.RdfFormat.N_QUADS):
        yield chunk


def triples_of(ntriples: bytes) -> pl.DataFrame:
    """Columns for N-Triples as Oxigraph writes it. A graph name stays at the end of the object."""
    lines = pl.read_lines(ntriples).to_series().str.strip_suffix(" .")
    return lines.str.splitn(" ", 3).struct.rename_fields(TRIPLE).struct.unnest()


def frame(rows: Iterable[tuple[str | None, ...]], columns: tuple[str, ...] = TRIPLE) -> pl.DataFrame:
    cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    return pl.DataFrame([strings(list(values), name) for name, values in zip(columns, cells, strict=True)])


def are_among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Which rows have their values in the columns of the others as one of those."""
    if rows.is_empty() or others.is_empty():
        return pl.repeat(False, len(rows), eager=True)
    found = rows.join(others.unique().with_columns(found=True), on=others.columns, how="left", maintain_order="left")
    return found["found"].is_not_null()


def by_relation(triples: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {str(name): rows for (name,), rows in triples.partition_by("predicate", as_dict=True).items()}


def document(quads: pl.DataFrame) -> str:
    """Triples as N-Triples, or quads as N-Quads."""
    columns = [name for name in QUAD if name in quads.columns]
    line = pl.concat_str(*columns, pl.lit(".\n"), separator=" ", ignore_nulls=True)
    return str(quads.select(line.str.join("")).item())


def quads_of(quads: pl.DataFrame) -> Iterator[ox.Quad]:
    return chain.from_iterable(ox.parse(document(some), ox.RdfFormat.N_QUADS) for some in quads.iter_slices(_CHUNK))


def as_iri(text: str) -> str | None:
    """The term for an IRI without its brackets, or with a well-known prefix."""
    if ":" in text and re.match(ABSOLUTE_IRI, address := expand(text)):
        with suppress(ValueError):  # what is not an IRI after all stays a name
            return str(ox.NamedNode(escape_iri(address)))
    return None
