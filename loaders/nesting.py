"""Limits on nesting and on XML entities, by which a small file could crash the parser or exhaust memory."""

import re
from collections.abc import Callable
from xml.parsers import expat

import numpy as np
import pyoxigraph as ox

from kgpop.loaders.streams import LONGEST_LINE, Source, Watcher

DEEPEST = 200
LONGEST_ENTITY = 4_096
_DEEP_TERM = re.compile(rb"\)>>(?:(?:\s|#[^\n]*+)*+\)>>){%d}" % DEEPEST)
_TOO_DEEP = f"it is nested more than {DEEPEST} levels deep"


def limit_nesting(source: Source, syntax: ox.RdfFormat) -> None:
    watchers: dict[ox.RdfFormat, Callable[[Source], Watcher]] = {
        ox.RdfFormat.JSON_LD: _JsonDepth,
        ox.RdfFormat.RDF_XML: _XmlLimits,
    }
    source.watch(watchers.get(syntax, _term_depth)(source))


def _term_depth(source: Source) -> Watcher:
    def watch(data: bytes) -> None:
        # A triple term nests only in the object, so all of its levels close in a row.
        if _DEEP_TERM.search(data):
            raise source.error(f"a triple term in {_TOO_DEEP}")

    return watch


class _JsonDepth:
    def __init__(self, source: Source) -> None:
        self._source, self._depth, self._in_string, self._open_escape = source, 0, 0, b""

    def __call__(self, data: bytes) -> None:
        data = (self._open_escape + data).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" * data.endswith(b"\\")
        marks = np.frombuffer(re.sub(rb'[^"{}[\]]+', b"", data) + b" ", dtype=np.uint8)
        in_string = (self._in_string + (marks == ord('"')).cumsum()) % 2
        steps = np.isin(marks, list(b"{[")).astype(int) - np.isin(marks, list(b"}]"))
        depth = self._depth + (steps * (1 - in_string)).cumsum()
        if depth.max() > DEEPEST:
            raise self._source.error(_TOO_DEEP)
        self._depth, self._in_string = depth[-1], in_string[-1]


class _XmlLimits:
    def __init__(self, source: Source) -> None:
        self._source, self._depth, self._text, self._is_first = source, 0, 0, True
        self._entities: dict[str, int] = {}
        self._parser = expat.ParserCreate()
        self._parser.EntityDeclHandler = self._declare
        self._parser.StartElementHandler = lambda *_: self._step(1)
        self._parser.EndElementHandler = lambda *_: self._step(-1)
        self._parser.CharacterDataHandler = self._read

    def __call__(self, data: bytes) -> None:
        try:
            self._parser.Parse(data.lstrip() if self._is_first else data)
        except expat.ExpatError as error:  # for any other fault, Oxigraph has the last word
            if "amplification" in str(error):
                self._refuse("its entities expand to over 100 times its size")
        self._is_first = False

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        used = re.findall(r"&([^&;]+);", value or "")
        self._entities[name] = len(value or "") + sum(self._entities.get(other, 0) for other in used)
        if self._entities[name] > LONGEST_ENTITY:
            self._refuse(f"the entity {name} is longer than {LONGEST_ENTITY:,} characters")

    def _step(self, levels: int) -> None:
        self._depth, self._text = self._depth + levels, 0
        if self._depth > DEEPEST:
            self._refuse(_TOO_DEEP)

    def _read(self, text: str) -> None:
        self._text += len(text)
        if self._text > LONGEST_LINE:
            self._refuse(f"a term is longer than {LONGEST_LINE >> 20} MB")

    def _refuse(self, cause: str) -> None:
        raise self._source.error(cause, self._parser.CurrentLineNumber)
