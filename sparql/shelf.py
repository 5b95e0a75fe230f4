"""Tables that are costly to get from a store on disk, kept in a file in its folder.

The file is stamped with the state of the store, and counts only in that state. kgpop's own runs carry it over to
the next one. It can be deleted at any time, and a fault in it costs only time.
"""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kgpop.shapes.terms import TRIPLE, frame

SHELF = "kgpop-statistics.sqlite"
# Catching up with more takes a table's reader longer than it is worth.
MOST_WRITTEN = 30_000
_TABLES = (
    "stamp (stamp TEXT)",
    "tables (name TEXT PRIMARY KEY, last_written INTEGER, data BLOB)",
    "written (number INTEGER PRIMARY KEY, subject, predicate, object)",
)
_LAST_WRITTEN = "(SELECT ifnull(max(number), 0) FROM written)"


Table = Callable[[], pl.DataFrame] | None


class Kept(NamedTuple):
    table: pl.DataFrame
    written: pl.DataFrame
    """The triples that runs have added since."""


class Shelf:
    """This one keeps nothing."""

    def get(self, names: Sequence[str]) -> dict[str, Kept]:
        return {}

    def put(self, tables: Mapping[str, pl.DataFrame]) -> None:
        pass

    def record(self, written: pl.DataFrame, revised: Mapping[str, Table]) -> None:
        """One change has added just these triples. Some tables change with them, or for None are dropped."""

    def kept(self, name: str, work_out: Callable[[], pl.DataFrame]) -> Kept:
        if found := self.get([name]):
            return found[name]
        self.put({name: (table := work_out())})
        return Kept(table, frame([]))


class FileShelf(Shelf):
    def __init__(self, path: Path, stamp: Callable[[], str | None]) -> None:
        """`stamp` names the state that queries see, or is None if the store has left that."""
        self._path, self._stamp = path, stamp
        self._start_over()

    def _start_over(self) -> None:
        self.changes = 0
        """Of the store since the last `carry_over`. The graph counts them."""
        self._recorded, self._written, self._revised = 0, frame([]), dict[str, Table]()

    def get(self, names: Sequence[str]) -> dict[str, Kept]:
        if not self._path.is_file() or not (stamp := self._stamp()):
            return {}
        with self._tolerating(), self._transaction("DEFERRED") as database:

            @cache
            def written(after: int) -> pl.DataFrame:
                return frame(
                    database.execute("SELECT subject, predicate, object FROM written WHERE number > ?", [after])
                )

            query = "SELECT name, data, last_written FROM tables, stamp WHERE name = ? AND stamp = ?"
            rows = (row for name in names for row in database.execute(query, [name, stamp]))
            return {name: Kept(pl.read_ipc(data), written(last)) for name, data, last in rows}
        return {}

    def put(self, tables: Mapping[str, pl.DataFrame]) -> None:
        if not (stamp := self._stamp()):
            return
        with self._tolerating(), self._transaction("IMMEDIATE") as database:
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            if database.execute("SELECT stamp FROM stamp").fetchall() != [(stamp,)]:
                for table in ("stamp", "tables", "written"):
                    database.execute(f"DELETE FROM {table}")
                database.execute("INSERT INTO stamp VALUES (?)", [stamp])
            _store(database, tables)

    def record(self, written: pl.DataFrame, revised: Mapping[str, Table]) -> None:
        self._recorded += 1
        self._written = pl.concat([self._written, written.select(TRIPLE)], rechunk=True).head(MOST_WRITTEN + 1)
        self._revised |= revised

    def carry_over(self, old: str | None, new: str) -> None:
        """To the state after some changes, if the one before them is known and each was recorded."""
        is_complete, written, revised = self._recorded == self.changes, self._written, self._revised
        self._start_over()
        if not (old and is_complete and self._path.is_file()):
            return
        with self._tolerating(), self._transaction("IMMEDIATE") as database:
            if database.execute("UPDATE stamp SET stamp = ? WHERE stamp = ?", [new, old]).rowcount:
                database.executemany("INSERT INTO written VALUES (NULL, ?, ?, ?)", written.iter_rows())
                database.executemany("DELETE FROM tables WHERE name = ?", zip(revised))
                database.execute(f"DELETE FROM tables WHERE last_written < {_LAST_WRITTEN} - {MOST_WRITTEN}")
                database.execute(f"DELETE FROM written WHERE number <= {_LAST_WRITTEN} - {MOST_WRITTEN}")
                _store(database, {name: table() for name, table in revised.items() if table})

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=5, isolation_level=None)) as database:
            database.execute(f"BEGIN {kind}")
            yield database
            database.execute("COMMIT")

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, sqlite3.DataError, OverflowError):
            pass  # the folder is read-only, busy or full, or a table is too large
        except (sqlite3.DatabaseError, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            with suppress(OSError):
                self._path.unlink()


def _store(database: sqlite3.Connection, tables: Mapping[str, pl.DataFrame]) -> None:
    rows = ((name, table.write_ipc(None, compression="lz4").getbuffer()) for name, table in tables.items())
    database.executemany(f"INSERT OR REPLACE INTO tables VALUES (?, {_LAST_WRITTEN}, ?)", rows)
