"""Input files as byte streams, whatever their compression."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any

from kgpop.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LONGEST_LINE = 16 << 20
_BLOCK = 1 << 16
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class Source:
    """An open input. `stream` gives its bytes, decompressed and without a byte-order mark."""

    name: str
    stream: IO[bytes]
    head: bytes
    """The first bytes, to recognise the format by. They are still in the stream."""
    tell: Callable[[], int]
    """Bytes of the file, as it is stored, that were read so far."""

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
        while block := self.stream.read(_BLOCK):
            rest = self.stream.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise self.error(f"the line is longer than {LONGEST_LINE >> 20} MB", line + block.count(b"\n"))
            yield line, (block := block + rest)
            line += block.count(b"\n")

    def text(self) -> Iterator[str]:
        """The file as UTF-8 text, in runs of whole lines."""
        for line, block in self.blocks():
            try:
                yield block.decode()
            except UnicodeDecodeError as error:
                where = line + block.count(b"\n", 0, error.start)
                raise self.error("the text is not UTF-8; save the file as UTF-8", where) from None

    def lines(self) -> Iterator[str]:
        for text in self.text():
            yield from io.StringIO(text, newline="")


class _Decompressed(io.RawIOBase):
    """Names the file when it is cut short or damaged, also where a parser is doing the reading."""

    def __init__(self, name: str, stream: io.BufferedIOBase) -> None:
        self._name, self._stream = name, stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except EOFError:
            raise InputError(f"{self._name}: the compressed file is cut short") from None
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise InputError(f"{self._name}: the file is damaged ({error})") from None


@contextmanager
def open_source(path: str | PathLike[str]) -> Iterator[Source]:
    """Open a file, or standard input for `-`."""
    name = "standard input" if path == "-" else str(path)
    with ExitStack() as stack:
        try:
            raw = stack.enter_context(open(0 if path == "-" else path, "rb", closefd=path != "-"))
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        magic = raw.peek(6)
        data = next((unpack(raw) for start, unpack in _COMPRESSIONS.items() if magic.startswith(start)), raw)
        stream = io.BufferedReader(_Decompressed(name, data), 1 << 18)
        head = stream.peek()
        if head.startswith(codecs.BOM_UTF8):
            head = head[len(stream.read(3)) :]
        source = Source(name, stream, head, raw.tell if raw.seekable() else int)
        if b"\0" in head[:8]:
            raise source.error("this is not UTF-8 text; save UTF-16 files, workbooks and archives as that")
        yield source
