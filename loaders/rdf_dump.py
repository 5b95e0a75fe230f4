"""RDF dumps. In one that has a statement a line, a bad line costs only itself."""

import re
import uuid
from collections.abc import Iterator
from itertools import islice

import pyoxigraph as ox

from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.rdf import cause_of, quads, syntax_of
from kgpop.loaders.streams import Source
from kgpop.shapes.terms import escape_iri
from kgpop.shapes.vocabulary import FREEBASE

_PREFIX = re.compile(rb"^@prefix\s+\S*:\s*<[^>\s]*>\s*\.", re.MULTILINE)
_ONE_TRIPLE = re.compile(rb"(<[^<]|_:).*\.\s*")
# A directive, or a statement that goes on: past a last `;` or `,` outside any term, a long string or a `[`.
_MORE_THAN_LINES = re.compile(
    rb"^[ \t]*(@|(?i:prefix|base)\s)"
    rb'|^(?:[^"<#\n;,]|<[^>\n]*>|"(?:[^"\\\n]|\\.)*+"|[;,](?=[ \t]*[^\s#]))*+[;,]'
    rb'|^[^"\n]*("""|\[\s*$)',
    re.MULTILINE,
)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|<([^<>]*+)>')
_ESCAPE = re.compile(r'\\(?:u([0-9A-Fa-f]{4})|(["\\]))')


def read(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    syntax = syntax_of(source, log.format)
    if syntax in (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS):
        yield from _LineParser(log, syntax).batches()
    elif syntax == ox.RdfFormat.TURTLE and log.format != "turtle" and _is_line_based(source.head):
        yield from _LineParser(log, syntax, b" ".join(_PREFIX.findall(source.head))).batches()
    else:
        stream = quads(source, syntax)
        while batch := list(islice(stream, 1_000)):
            yield batch


def _is_line_based(head: bytes) -> bool:
    """DBpedia's .ttl files are N-Triples, and Freebase's older dumps have a triple a line too."""
    if any(FREEBASE.base.encode() in prefix for prefix in _PREFIX.findall(head)):
        return not _MORE_THAN_LINES.search(_PREFIX.sub(b"", head))
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith(b"#")]
    whole = sum(bool(_ONE_TRIPLE.fullmatch(line)) for line in lines)
    return whole > len(lines) / 2 and not _MORE_THAN_LINES.search(head)


class _LineParser:
    def __init__(self, log: DumpLog, syntax: ox.RdfFormat, prefixes: bytes = b"") -> None:
        self.log, self.syntax, self.prefixes = log, syntax, prefixes
        self.scope = uuid.uuid4().hex[:16]

    def batches(self) -> Iterator[list[ox.Quad]]:
        for first, block in self.log.source.blocks():
            try:
                yield self._parse(block)
            except (SyntaxError, MemoryError):
                # The parser cannot resume after an error without swallowing good lines.
                for number, line in enumerate(block.split(b"\n"), first):
                    yield self._line(number, line)

    def _parse(self, lines: bytes) -> list[ox.Quad]:
        parsed = list(ox.parse(self.prefixes + lines, self.syntax))
        if b"_:" not in lines:
            return parsed
        return [ox.Quad(*map(self._scoped, quad)) for quad in parsed]  # type: ignore[arg-type]

    def _scoped(self, term: object) -> object:
        """Blank nodes keep their identity across the lines of one file, and no further."""
        if isinstance(term, ox.Triple):
            return ox.Triple(*map(self._scoped, term))  # type: ignore[arg-type]
        return ox.BlankNode(f"b{self.scope}{term.value}") if isinstance(term, ox.BlankNode) else term

    def _line(self, number: int, line: bytes) -> list[ox.Quad]:
        try:
            return self._parse(line)
        except SyntaxError as error:
            cause = cause_of(error).replace("end of file", "end of line")
        except MemoryError:
            cause = "a term is too long"
        if self.syntax == ox.RdfFormat.TURTLE and _MORE_THAN_LINES.search(line):
            raise self.log.source.error("a statement goes on past its line; use --format turtle", number)
        try:
            repaired = self._parse(_TOKEN.sub(_legal_iri, line.decode()).encode())
        except (SyntaxError, MemoryError, UnicodeError):
            self.log.skip(number, cause)
            return []
        self.log.repair(number, cause)
        return repaired


def _legal_iri(token: re.Match[str]) -> str:
    if token[1] is None:
        return token[0]
    address = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), token[1])
    return f"<{escape_iri(address)}>"
