"""Input files as byte streams, whatever their compression."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, Any

from kgpop.errors import InputError
from kgpop.secrets import shown

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LONGEST_LINE = 16 << 20
# Real dumps unpack to 10 to 60 times their size. A small file may unpack to anything up to FREE_SIZE.
MOST_INFLATION, FREE_SIZE = 250, 24 << 20
LONGEST_BLANK = 4 << 20
UNDECODED = re.compile("[\udc80-\udcff]")
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
_BLOCK = 1 << 18
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

Watcher = Callable[[bytes], None]


@dataclass(frozen=True)
class Source:
    """An open input. `stream` gives its bytes, decompressed and without a byte-order mark."""

    name: str
    stream: IO[bytes]
    head: bytes
    """The first bytes, to recognise the format by. They are still in the stream."""
    tell: Callable[[], int]
    """Bytes of the file, as it is stored, that were read so far."""
    iri: str
    """The file's own IRI, against which its relative ones resolve."""
    _watchers: list[Watcher]
    _errors: list[str] = field(default_factory=list)

    def watch(self, watcher: Watcher) -> None:
        """Show the watcher all bytes before any parser gets them."""
        watcher(self.head)
        self._watchers.append(watcher)

    @property
    def suffix(self) -> str:
        """The file's format suffix, such as `ttl` for `dump.TTL.gz`."""
        path = Path(self.name.lower())
        return (path.with_suffix("") if path.suffix in _COMPRESSION_SUFFIXES else path).suffix[1:]

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {cause}")

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each with the number of its first line."""
        line = 1
        while block := self.stream.read(_BLOCK >> 2):
            rest = self.stream.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise self.error(f"the line is longer than {LONGEST_LINE >> 20} MB", line + block.count(b"\n"))
            yield line, (block := block + rest)
            line += block.count(b"\n")

    @cached_property
    def head_text(self) -> str:
        return self.head.decode(_encoding_of(self.head), "replace")

    @cached_property
    def whole(self) -> bytes:
        """For a format that cannot be streamed."""
        return self.stream.read()

    def tolerate_bad_bytes(self) -> None:
        """From here on they stay in the text, where UNDECODED finds them."""
        self._errors[:] = ["surrogateescape"]

    def text(self) -> Iterator[str]:
        """The file as text, in runs of whole lines. Its first characters beyond ASCII tell its encoding."""
        decoder, line, rest = None, 1, ""
        while block := self.stream.read(_BLOCK):
            if decoder is None and not (block.isascii() and b"\0" not in block):
                block += self.stream.readline(_BLOCK)
                decoder = codecs.getincrementaldecoder(_encoding_of(block))(*self._errors)
            try:
                text = rest + (decoder.decode(block) if decoder else block.decode())
            except UnicodeDecodeError as error:
                cause = f"the text is not all in one encoding ({error.encoding}); save the file as UTF-8"
                raise self.error(cause, line + block.count(b"\n", 0, error.start)) from None
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            yield text[:end]
            line, rest = line + text.count("\n"), text[end:]
            if len(rest) > LONGEST_LINE:
                raise self.error(f"the line is longer than {LONGEST_LINE >> 20} MB", line)
        yield rest

    def lines(self) -> Iterator[str]:
        for text in self.text():
            yield from io.StringIO(text, newline="")


def _encoding_of(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    return chardet.detect(data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


class _Counted(io.RawIOBase):
    """Counts the bytes of a file or a pipe."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream, self.count = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self.count += size
        return size


class _Decompressed(_Counted):
    """Names the file when it is cut short, damaged or inflated, also where a parser is doing the reading."""

    def __init__(self, name: str, stream: io.BufferedIOBase, stored: _Counted) -> None:
        super().__init__(stream)
        self._name, self._stored, self._blank = name, stored, 0
        self.watchers: list[Watcher] = []

    def readinto(self, buffer: Any) -> int:
        try:
            data = bytes(buffer[: super().readinto(buffer)])
        except EOFError:
            raise InputError(f"{self._name}: the compressed file is cut short") from None
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise InputError(f"{self._name}: the file is damaged ({error})") from None
        self._blank = self._blank + len(data) if data.isspace() else 0
        if self._blank > LONGEST_BLANK:
            raise InputError(f"{self._name}: it has over {LONGEST_BLANK >> 20} MB of nothing but white space")
        if self.count > max(FREE_SIZE, MOST_INFLATION * self._stored.count):
            raise InputError(f"{self._name}: it unpacks to over {MOST_INFLATION} times its size; unpack it first")
        for watcher in self.watchers:
            watcher(data)
        return len(data)


@contextmanager
def open_source(path: str | PathLike[str], location: str | None = None) -> Iterator[Source]:
    """Open a file, or standard input for `-`. With a `location`, the path only names it."""
    name = "standard input" if path == "-" else str(path)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(0 if path == "-" else location or path, "rb", closefd=path != "-"))
            magic = file.peek(6)
        except OSError as error:
            raise InputError(f"{shown(name)}: {error.strerror}") from None
        stored = _Counted(file)
        raw = io.BufferedReader(stored)
        data = next((unpack(raw) for start, unpack in _COMPRESSIONS.items() if magic.startswith(start)), raw)
        decompressed = _Decompressed(name, data, stored)
        stream = io.BufferedReader(decompressed, 1 << 18)
        head = stream.peek()
        if head.startswith(codecs.BOM_UTF8):
            head = head[len(stream.read(3)) :]
        source = Source(
            name, stream, head, lambda: stored.count, Path(os.path.abspath(path)).as_uri(), decompressed.watchers
        )
        yield source
