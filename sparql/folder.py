"""A graph in an Oxigraph store on disk. It holds the store's lock only while it is writable."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
import pyoxigraph as ox
import tenacity

from kgpop.errors import InputError
from kgpop.shapes.terms import digest, quads_of
from kgpop.sparql.embedded import EmbeddedGraph, reporting
from kgpop.sparql.shelf import SHELF, FileShelf
from kgpop.workers import Elsewhere, require_machine

# This file is in the folder until its first load is committed, so that a killed load leaves no graph.
_UNFINISHED = "kgpop-first-load"
# The bulk loader is faster than a transaction and as atomic, but each use adds files to the store.
BULK_FROM = 50_000


# A writer may merge the store's files just as they are being opened.
@tenacity.retry(
    retry=tenacity.retry_if_exception_message(match=".*No such file"),
    stop=tenacity.stop_after_attempt(4),
    wait=tenacity.wait_fixed(0.1),
    reraise=True,
)
def _open_to_read(path: Path) -> ox.Store:
    return ox.Store.read_only(str(path))


@cache
def _release() -> str:
    return version("kgpop")


class _Handle:
    """The one reference to the open store, which all views share: Oxigraph closes it when the last one goes."""

    store: ox.Store | None = None
    seen: str | None = None
    """The state of the files whose triples it shows, but for its own writes."""


class FolderGraph(EmbeddedGraph):
    is_portable = True
    shelf: FileShelf

    def __init__(self, path: Path, source: str | None, target: str | None) -> None:
        super().__init__(None, str(path), source, target)
        self._path, self._handle = path, _Handle()
        self._origin: tuple[str, object] | None = None
        """On a worker: the client's machine, and the state that it sees or, if it holds the lock, its opening."""
        self.shelf = FileShelf(path / SHELF, self._current_stamp)

    def __getstate__(self) -> dict[str, Any]:
        origin = socket.gethostname(), self._opening() if self.is_exclusive else self._handle.seen
        return super().__getstate__() | {"_path": self._path.resolve(), "_handle": _Handle(), "_origin": origin}

    @property
    def store(self) -> ox.Store:
        if self._handle.store is None:
            if (self._path / _UNFINISHED).exists():
                raise InputError(f"{self.name}: its first load has not finished; if that was killed, load again")
            if not (self._path / "CURRENT").is_file():
                raise InputError(f"{self.name} is not an Oxigraph store; `kgpop load` creates one in a new folder")
            self._handle.seen = self._handle.seen or self._state()
            with reporting(self.name):
                store = _open_to_read(self._path)
            if self._origin:
                require_machine(self._origin[0])
                if self._origin[1] not in (self._state(), self._opening()):
                    raise Elsewhere("the store's files had changed")
            self._handle.store = store
        return self._handle.store

    def close(self) -> None:
        self._handle.store = None

    def _state(self) -> str:
        """What every write changes."""
        with suppress(OSError), os.scandir(self._path) as entries:
            files = sorted((file.name, file.stat().st_size) for file in entries if file.name.endswith((".log", ".sst")))
            return digest(f"{(self._path / 'IDENTITY').read_bytes()!r} {files}", 32)
        return os.urandom(16).hex()  # a file went meanwhile, so this equals no earlier state

    def _stamp(self, state: str | None) -> str:
        return f"{_release()} {self.source} {self.target} {state}"

    def _current_stamp(self) -> str | None:
        is_current = not self.shelf.changes if self.is_exclusive else self._handle.seen == self._state()
        return self._stamp(self._handle.seen) if is_current else None

    def catch_up(self, *, thorough: bool = False) -> bool:
        if self.is_exclusive or self._handle.seen in (None, self._state()):
            return False
        self.close()  # a store that is open for reading does not see later writes
        self._handle.seen = None
        super().catch_up(thorough=True)
        return True

    def insert(self, quads: pl.DataFrame) -> None:
        self.shelf.changes += 1
        if len(quads) < BULK_FROM:
            super().insert(quads)
            return
        with reporting(self.name):
            self.store.bulk_extend(quads_of(quads))

    def update(self, text: str) -> None:
        self.shelf.changes += 1
        super().update(text)

    @contextmanager
    def writable(self) -> Iterator[None]:
        if self.is_exclusive:
            yield
            return
        # Opening an old store for writing would upgrade it for good; a read-only open refuses it.
        self.store  # noqa: B018
        with self._exclusive():
            yield

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        handle, is_stale = self._handle, self._handle.seen != self._state()
        with reporting(self.name):
            handle.store = ox.Store(self._path)
        opening = self._opening()
        self.is_exclusive, self.shelf.changes = True, int(is_stale)
        try:
            yield
        finally:
            self.is_exclusive = False
            self.close()
            before, handle.seen = handle.seen, self._state()
            is_alone = self._opening() == opening  # or another writer has come since the lock was let go
            self.shelf.carry_over(self._stamp(before) if is_alone else None, self._stamp(handle.seen))

    def _opening(self) -> bytes | None:
        """This changes whenever the store is opened for writing."""
        with suppress(OSError):
            return (self._path / "CURRENT").read_bytes()
        return None

    @contextmanager
    def loadable(self) -> Iterator[None]:
        """Open the store for writing. One that has to be created is a graph only once this ends well."""
        marker, existed = self._path / _UNFINISHED, self._path.exists()
        if existed and any(self._path.iterdir()) and not marker.exists():
            with self.writable():
                self.shelf.changes += 1
                yield
            return
        with reporting(self.name):
            self._path.mkdir(parents=True, exist_ok=True)
            marker.touch()
        with self._exclusive():
            try:
                with reporting(self.name):
                    self.store.clear()  # a load may have been killed just after its commit
                yield
            except BaseException:
                self.close()
                self._remove(keep_folder=existed)
                raise
            marker.unlink()

    def _remove(self, *, keep_folder: bool) -> None:
        for entry in sorted(self._path.iterdir(), key=lambda entry: entry.name == _UNFINISHED):
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        if not keep_folder:
            self._path.rmdir()
