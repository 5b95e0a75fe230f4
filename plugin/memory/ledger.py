"""The ledger: an SQLite file beside the graph, with the statements and verdicts of earlier runs.

A batch is recorded before its run is written, and counts only while the graph has that run. So a kill between
the two, and an undo, need no repair here.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kgpop.errors import InputError, StoreError
from kgpop.loaders.statements import GIVEN_NAMES
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE
from kgpop.sparql.runs.records import now

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"kgpo")
STATEMENT = {
    **dict.fromkeys((*TRIPLE, "source", "extractor", "text", *GIVEN_NAMES), pl.String),
    "confidence": pl.Float64,
    "scored": pl.Boolean,
    "input": pl.Int64,
}
DECISION = (*TRIPLE, "decision", "confidence", "reason", "lost_to")
_TABLES = f"""
CREATE TABLE batches (number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, run TEXT, at TEXT, tallies TEXT);
CREATE TABLE statements (batch INTEGER, {", ".join(STATEMENT)});
CREATE INDEX statements_by_subject ON statements (subject, predicate);
CREATE TABLE decisions (batch INTEGER, {", ".join(DECISION)},
  PRIMARY KEY (subject, predicate, object, batch)) WITHOUT ROWID;
CREATE TABLE verdicts (subject, predicate, object, is_right, sampling, at, lesson,
  PRIMARY KEY (subject, predicate, object));
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
"""
_ASKED = "SELECT value ->> 0 AS subject, value ->> 1 AS predicate, value ->> 2 AS object FROM json_each(?)"
_COLUMNS = ", ".join(f"s.{name}" for name in ("rowid", "batch", *STATEMENT))
_RELATED = f"""
WITH asked AS MATERIALIZED ({_ASKED})
SELECT {_COLUMNS} FROM (SELECT DISTINCT subject FROM asked UNION SELECT object FROM asked)
CROSS JOIN statements s USING (subject)
WHERE (s.subject, s.predicate) IN (SELECT subject, predicate FROM asked)
  OR (s.subject, s.object) IN (SELECT subject, object FROM asked)
  OR (s.object, s.subject) IN (SELECT subject, object FROM asked)
"""


@dataclass(frozen=True)
class Verdict:
    triple: Fact
    is_right: bool
    sampling: float | None = None
    """The chance with which it was drawn as a question. It is 0 for one that was asked to teach."""
    lesson: dict[str, Any] | None = None
    """What the model saw in its candidate."""
    at: str = ""


@dataclass(frozen=True)
class Entry:
    """What one batch adds."""

    name: str
    statements: pl.DataFrame
    decisions: pl.DataFrame
    tallies: list[list[Any]]
    verdicts: list[Verdict]


class Ledger:
    """The file is made by the first write."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def state(self) -> object:
        """Something that changes with the file. SQLite counts its transactions in the header."""
        if not self.path.is_file():
            return None
        with self._reporting(), self.path.open("rb") as file:
            return file.read(28)[24:]

    def check(self) -> None:
        """Refuse a file that is no ledger."""
        self._rows("SELECT 1")

    def batches(self, after: int = 0) -> list[tuple[int, str, str | None, list[list[Any]]]]:
        rows = self._rows("SELECT number, name, run, tallies FROM batches WHERE number > ? ORDER BY number", after)
        return [(number, name, run, json.loads(tallies)) for number, name, run, tallies in rows]

    def related(self, triples: Iterable[Sequence[str]]) -> pl.DataFrame:
        """The statements that share their subject and relation, or their pair, with any of the triples."""
        rows = self._rows(_RELATED, json.dumps(list(triples)))
        return (
            pl.DataFrame(rows, {"row": pl.Int64, "batch": pl.Int64, **STATEMENT}, orient="row").sort("row").drop("row")
        )

    def decisions(self, triple: Fact) -> list[tuple[Any, ...]]:
        """The batch, its run and time, and the rest of a DECISION."""
        return self._rows(
            f"SELECT batch, run, at, {', '.join(DECISION[3:])} FROM decisions JOIN batches ON batch = number"
            " WHERE (subject, predicate, object) = (?, ?, ?) ORDER BY batch",
            *triple,
        )

    def statements_of(self, batch: int) -> pl.DataFrame:
        rows = self._rows(f"SELECT {', '.join(STATEMENT)} FROM statements WHERE batch = ?", batch)
        return pl.DataFrame(rows, STATEMENT, orient="row")

    def verdicts(self) -> dict[Fact, Verdict]:
        rows = self._rows(
            "SELECT subject, predicate, object, is_right, sampling, lesson, at FROM verdicts ORDER BY 1, 2, 3"
        )
        found = (Verdict(Fact(*row[:3]), bool(row[3]), row[4], row[5] and json.loads(row[5]), row[6]) for row in rows)
        return {verdict.triple: verdict for verdict in found}

    def record(self, entry: Entry, run: str | None, *, is_known: bool) -> None:
        """A batch that `is_known` keeps its statements and its run, and gets only its new decisions."""
        with self._writing() as database:
            earlier = database.execute("SELECT number FROM batches WHERE name = ?", [entry.name]).fetchone()
            if earlier and is_known:
                (number,) = earlier
            else:
                _delete(database, "name", entry.name)
                values = entry.name, run, now(), json.dumps(entry.tallies)
                [(number,)] = database.execute("INSERT INTO batches VALUES (NULL, ?, ?, ?, ?) RETURNING number", values)
                _insert(database, "statements", number, entry.statements.select(*STATEMENT))
            _insert(database, "decisions", number, entry.decisions.select(DECISION))
            _set_verdicts(database, entry.verdicts)

    def set_verdicts(self, verdicts: Iterable[Verdict], withdrawn: Iterable[Fact] = ()) -> None:
        with self._writing() as database:
            _set_verdicts(database, verdicts)
            database.executemany("DELETE FROM verdicts WHERE (subject, predicate, object) = (?, ?, ?)", withdrawn)

    def forget(self, run: str) -> None:
        if self.path.is_file():
            with self._writing() as database:
                _delete(database, "run", run)

    def _rows(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._reporting(), closing(sqlite3.connect(self.path, timeout=60)) as database:
            return database.execute(query, values).fetchall() if self._has_tables(database) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._reporting(), closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            for command in () if self._has_tables(database) else _TABLES.split(";"):
                database.execute(command)
            yield database
            database.execute("COMMIT")

    def _has_tables(self, database: sqlite3.Connection) -> bool:
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, version, tables = database.execute(query).fetchone()
        if tables and application != _APPLICATION:
            raise InputError(f"{self.path}: this database is not a kgpop ledger")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path}: its format version is {version}, and this kgpop reads {FORMAT_VERSION}")
        return bool(tables)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise StoreError(f"{self.path}: the ledger failed: {error}") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: this is not a kgpop ledger, or it is damaged ({error})") from None


def _insert(database: sqlite3.Connection, table: str, batch: int, rows: pl.DataFrame) -> None:
    database.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({batch:d}{', ?' * rows.width})", rows.iter_rows())


def _delete(database: sqlite3.Connection, column: str, value: str) -> None:
    for (number,) in database.execute(f"DELETE FROM batches WHERE {column} = ? RETURNING number", [value]).fetchall():
        for table in ("statements", "decisions"):
            database.execute(f"DELETE FROM {table} WHERE batch = ?", [number])


def _set_verdicts(database: sqlite3.Connection, verdicts: Iterable[Verdict]) -> None:
    rows = (
        (*one.triple, one.is_right, one.sampling, one.at or now(), one.lesson and json.dumps(one.lesson))
        for one in verdicts
    )
    database.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
