"""Language tags that Turtle's grammar allows and Oxigraph refuses, such as Wikidata's `@zh-classical`.

Its lenient parser takes them, but would also let an open quotation mark swallow the next lines. So the strict one
gets a stand-in for each such tag.
"""

import io
import re
from typing import IO, Any

import pyoxigraph as ox

from kgpop.loaders.streams import LONGEST_LINE
from kgpop.shapes.literals import Literal

_TAG = re.compile(rb'"@([A-Za-z]+(?:-[A-Za-z0-9]+)*)')
_STAND_IN = re.compile(rb"@x-kgpop-(\d+)-x")


class OddTags:
    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._fine: set[bytes] = set()

    def hidden(self, text: bytes) -> bytes:
        tags = set(_TAG.findall(text)) - self._fine
        odd = {tag for tag in tags if tag in self._numbers or Literal("", f"@{tag.decode()}").fault}
        self._fine |= tags - odd
        if not odd:
            return text

        def stand_in(match: re.Match[bytes]) -> bytes:
            return (
                b'"@x-kgpop-%d-x' % self._numbers.setdefault(match[1], len(self._numbers))
                if match[1] in odd
                else match[0]
            )

        return _TAG.sub(stand_in, text)

    def restored(self, quads: list[ox.Quad]) -> list[ox.Quad]:
        """With the tags again, and with any text that only looked like one."""
        if not self._numbers or not _STAND_IN.search(text := ox.serialize(quads, format=ox.RdfFormat.N_QUADS) or b""):
            return quads
        tags = list(self._numbers)
        return list(
            ox.parse(_STAND_IN.sub(lambda match: b"@" + tags[int(match[1])], text), ox.RdfFormat.N_QUADS, lenient=True)
        )

    def stream(self, original: IO[bytes], start: bytes = b"") -> IO[bytes]:
        """`start` and then the stream, with its odd tags hidden."""
        return io.BufferedReader(_Hiding(self, original, start))


class _Hiding(io.RawIOBase):
    def __init__(self, tags: OddTags, original: IO[bytes], start: bytes) -> None:
        self._tags, self._original, self._ready = tags, original, io.BytesIO(tags.hidden(start))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._ready.readinto(buffer):
            return size
        self._ready = io.BytesIO(
            self._tags.hidden(self._original.read(1 << 16) + self._original.readline(LONGEST_LINE))
        )
        return self._ready.readinto(buffer)
