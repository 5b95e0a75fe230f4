"""RDF dumps. In one that has a statement a line, a bad line costs only itself."""

import io
import re
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import pyoxigraph as ox

from kgpop.loaders.dumps import DumpLog
from kgpop.loaders.language_tags import OddTags
from kgpop.loaders.rdf import batches, cause_of, open_rdf, turtle_batches
from kgpop.loaders.streams import LONGEST_LINE, Source
from kgpop.shapes.terms import escape_iri
from kgpop.shapes.vocabulary import FREEBASE

_PREFIX = re.compile(rb"^@prefix\s+\S*:\s*<[^>\s]*>\s*\.", re.MULTILINE)
_ONE_TRIPLE = re.compile(rb"(<[^<]|_:).*\.\s*")
# A directive, or a statement that goes on: past a last `;` or `,` outside any term, a long string or a bracket.
_MORE_THAN_LINES = re.compile(
    rb"^[ \t]*(@|(?i:prefix|base)\s)"
    rb'|^(?:[^"<#\n;,]|<[^>\n]*>|"(?:[^"\\\n]|\\.)*+"|[;,](?=[ \t]*[^\s#]))*+[;,]'
    rb'|^[^"\n]*("""|\'\'\'|[\[{(]\s*$)',
    re.MULTILINE,
)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|<([^<>]*+)>')
_ESCAPE = re.compile(r'\\(?:u([0-9A-Fa-f]{4})|(["\\]))')
_UNREADABLE = (SyntaxError, MemoryError)


def read(source: Source, log: DumpLog) -> Iterator[list[ox.Quad]]:
    syntax, base = open_rdf(source, log.format), log.base or source.iri
    may_be_lines = syntax in (ox.RdfFormat.TURTLE, ox.RdfFormat.TRIG) and log.format not in ("turtle", "trig")
    if syntax in (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS) or (may_be_lines and _is_line_based(source.head)):
        return _LineParser(log, syntax, base).batches(source)
    return batches(source, syntax, base, lambda cause: log.repair(None, cause))


def _is_line_based(head: bytes) -> bool:
    """DBpedia's .ttl files are N-Triples, and Freebase's older dumps have a triple a line too."""
    if any(FREEBASE.base.encode() in prefix for prefix in _PREFIX.findall(head)):
        return not _MORE_THAN_LINES.search(_PREFIX.sub(b"", head))
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith(b"#")]
    whole = sum(bool(_ONE_TRIPLE.fullmatch(line)) for line in lines)
    return whole > len(lines) / 2 and not _MORE_THAN_LINES.search(head)


class _LineParser:
    def __init__(self, log: DumpLog, syntax: ox.RdfFormat, base: str) -> None:
        self._log, self._syntax, self._base = log, syntax, base
        self._is_turtle = syntax in (ox.RdfFormat.TURTLE, ox.RdfFormat.TRIG)
        self._prefixes, self._tags, self._scope = b"", OddTags(), uuid.uuid4().hex[:16]

    def batches(self, source: Source) -> Iterator[list[ox.Quad]]:
        for first, block in source.blocks():
            try:
                yield self._parse(block)
            except _UNREADABLE:
                if self._is_turtle:
                    yield from self._rest_of_turtle(source, first, block)
                    return
                yield from self._line_by_line(first, block)

    def _rest_of_turtle(self, source: Source, first: int, block: bytes) -> Iterator[list[ox.Quad]]:
        """The block is damaged, or a statement goes on past it. Only a parse of the whole rest can tell which."""
        with SpooledTemporaryFile(LONGEST_LINE) as seen:
            seen.write(block)
            try:
                deque(self._stream(io.BufferedReader(_Tee(source.stream, seen)), block), maxlen=0)
                is_valid = True
            except _UNREADABLE:
                is_valid = False
                seen.write(source.stream.readline(LONGEST_LINE))
            seen.seek(0)
            if is_valid:
                yield from map(self._in_scope, self._stream(seen))
                return
            for part in (replace(source, stream=seen), source):
                for _, block in part.blocks():
                    try:
                        yield self._parse(block)
                    except _UNREADABLE:
                        yield from self._line_by_line(first, block)
                    first += block.count(b"\n")

    def _stream(self, stream: IO[bytes], start: bytes = b"") -> Iterator[list[ox.Quad]]:
        return turtle_batches(stream, self._syntax, self._prefixes + start, base_iri=self._base)

    def _parse(self, lines: bytes, syntax: ox.RdfFormat | None = None) -> list[ox.Quad]:
        parser = ox.parse(self._prefixes + lines, syntax or self._syntax, base_iri=self._base)
        quads = list(parser)
        self._base = parser.base_iri or self._base
        self._prefixes = "".join(f"@prefix {name}: <{iri}> . " for name, iri in parser.prefixes.items()).encode()
        return self._in_scope(quads) if b"_:" in lines else quads

    def _in_scope(self, quads: list[ox.Quad]) -> list[ox.Quad]:
        """Blank nodes keep their identity across the lines of one file, and no further."""

        def scoped(term: Any) -> Any:
            if isinstance(term, ox.Triple):
                return ox.Triple(*map(scoped, term))
            return ox.BlankNode(f"b{self._scope}{term.value}") if isinstance(term, ox.BlankNode) else term

        return [ox.Quad(*map(scoped, quad)) for quad in quads]

    def _line_by_line(self, first: int, block: bytes) -> Iterator[list[ox.Quad]]:
        """The parser cannot resume after an error without swallowing good lines."""
        for number, line in enumerate(self._tags.hidden(block).split(b"\n"), first):
            yield self._tags.restored(self._line(number, line))

    def _line(self, number: int, line: bytes) -> list[ox.Quad]:
        try:
            return self._parse(line)
        except SyntaxError as error:
            cause = cause_of(error).replace("end of file", "end of line")
        except MemoryError:
            cause = "a term is too long"
        if self._syntax == ox.RdfFormat.TRIG:  # only the content told the syntax, and its first lines had no graph
            with suppress(*_UNREADABLE):
                return self._parse(line, ox.RdfFormat.N_QUADS)
        if self._is_turtle and _MORE_THAN_LINES.search(line):
            raise self._log.source.error(
                "the file is not valid Turtle, and its bad lines cannot be skipped, as this statement goes on past"
                " its line; --format turtle shows the first fault",
                number,
            )
        try:
            repaired = self._parse(_TOKEN.sub(_legal_iri, line.decode()).encode())
        except (*_UNREADABLE, UnicodeError):
            self._log.skip(number, cause)
            return []
        self._log.repair(number, cause)
        return repaired


class _Tee(io.RawIOBase):
    def __init__(self, stream: IO[bytes], copy: IO[bytes]) -> None:
        self._stream, self._copy = stream, copy

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return self._copy.write(data)


def _legal_iri(token: re.Match[str]) -> str:
    if token[1] is None:
        return token[0]
    address = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), token[1])
    return f"<{escape_iri(address)}>"
