"""A graph in an Oxigraph store on disk. It holds the store's lock only while it is writable."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyoxigraph as ox
import tenacity

from kgpop.errors import InputError
from kgpop.sparql.embedded import EmbeddedGraph, reporting

# This file is in the folder until its first load is committed, so that a killed load leaves no graph.
_UNFINISHED = "kgpop-first-load"


# A writer may merge the store's files just as they are being opened.
@tenacity.retry(
    retry=tenacity.retry_if_exception_message(match=".*No such file"),
    stop=tenacity.stop_after_attempt(4),
    wait=tenacity.wait_fixed(0.1),
    reraise=True,
)
def _open_to_read(path: Path) -> ox.Store:
    return ox.Store.read_only(str(path))


class _Handle:
    """The one reference to the open store, which all views share: Oxigraph closes it when the last one goes."""

    store: ox.Store | None = None


class FolderGraph(EmbeddedGraph):
    def __init__(self, path: Path, source: str | None, target: str | None) -> None:
        super().__init__(None, str(path), source, target)
        self._path, self._handle = path, _Handle()
        self._seen: object = None

    @property
    def store(self) -> ox.Store:
        if self._handle.store is None:
            if (self._path / _UNFINISHED).exists():
                raise InputError(f"{self.name}: its first load has not finished; if that was killed, load again")
            if not (self._path / "CURRENT").is_file():
                raise InputError(f"{self.name} is not an Oxigraph store; `kgpop load` creates one in a new folder")
            self._seen = self._seen or self._files()
            with reporting(self.name):
                self._handle.store = _open_to_read(self._path)
        return self._handle.store

    def close(self) -> None:
        self._handle.store = None

    def _files(self) -> object:
        """What every write changes."""
        with suppress(OSError), os.scandir(self._path) as entries:
            return {(file.name, file.stat().st_size) for file in entries if file.name.endswith((".log", ".sst"))}
        return object()  # a file went meanwhile, so this equals no earlier state

    def catch_up(self, *, thorough: bool = False) -> bool:
        if self.is_exclusive or self._seen in (None, self._files()):
            return False
        self.close()  # a store that is open for reading does not see later writes
        self._seen = None
        super().catch_up(thorough=True)
        return True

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
        with reporting(self.name):
            self._handle.store = ox.Store(self._path)
        self.is_exclusive = True
        try:
            yield
        finally:
            self.is_exclusive = False
            self.close()
            self._seen = self._files()

    @contextmanager
    def loadable(self) -> Iterator[None]:
        """Open the store for writing. One that has to be created is a graph only once this ends well."""
        marker, existed = self._path / _UNFINISHED, self._path.exists()
        if existed and any(self._path.iterdir()) and not marker.exists():
            with self.writable():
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
