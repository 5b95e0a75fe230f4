"""The ledger: an SQLite file beside the graph, with the statements and verdicts of earlier runs.

A batch is recorded before its run is written, and counts only while the graph has that run. So a kill between
the two, and an undo, need no repair here.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zlib import crc32

import polars as pl

from kgpop.errors import InputError, StoreError
from kgpop.loaders.statements import GIVEN_NAMES
from kgpop.shapes.columns import distinct, strings
from kgpop.shapes.roles import Fact
from kgpop.shapes.terms import TRIPLE, are_among
from kgpop.sparql.runs.records import now
from kgpop.threads import in_parallel

FORMAT_VERSION = 2
_APPLICATION = int.from_bytes(b"kgpo")
STATEMENT = {
    **dict.fromkeys((*TRIPLE, "source", "extractor", "text", *GIVEN_NAMES), pl.String),
    "confidence": pl.Float64,
    "scored": pl.Boolean,
    "input": pl.Int64,
}
DECISION = {
    **dict.fromkeys((*TRIPLE, "decision"), pl.String),
    "confidence": pl.Float64,
    "reason": pl.String,
    "lost_to": pl.String,
}
_SCHEMAS: dict[str, Mapping[str, type[pl.DataType]]] = {"statements": STATEMENT, "decisions": DECISION}
# So many rows go into pages of Parquet, which take a twentieth of the room and far less time.
PAGED_FROM, PAGE_SIZE = 1_000, 10_000
_ADDED_IN_FORMAT = {
    1: f"""
CREATE TABLE batches (number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, run TEXT, at TEXT, tallies TEXT);
CREATE TABLE statements (batch INTEGER, {", ".join(STATEMENT)});
CREATE INDEX statements_by_subject ON statements (subject, predicate);
CREATE TABLE decisions (batch INTEGER, {", ".join(DECISION)},
  PRIMARY KEY (subject, predicate, object, batch)) WITHOUT ROWID;
CREATE TABLE verdicts (subject, predicate, object, is_right, sampling, at, lesson,
  PRIMARY KEY (subject, predicate, object));
PRAGMA application_id = {_APPLICATION}""",
    2: """
CREATE TABLE pages (page INTEGER PRIMARY KEY, batch INTEGER, of_table TEXT, data BLOB);
CREATE INDEX pages_by_batch ON pages (batch);
CREATE TABLE page_subjects (subject_crc INTEGER, page INTEGER, PRIMARY KEY (subject_crc, page)) WITHOUT ROWID""",
}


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
    statements: Iterable[pl.DataFrame]
    decisions: Iterable[pl.DataFrame]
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

    def related(self, triples: pl.DataFrame, batches: Collection[int]) -> pl.DataFrame:
        """The statements that share their subject and relation, or their pair, with any of the triples."""

        def is_related(rows: pl.DataFrame) -> pl.Series:
            pairs = triples.select("subject", "object")
            either_way = pl.concat([pairs, pairs.select(subject="object", object="subject")])
            return are_among(rows, triples.select("subject", "predicate")) | are_among(rows, either_way)

        ends = distinct(pl.concat([triples["subject"], triples["object"]]), in_order=False)
        found = self._about("statements", ends if batches else ends.clear(), batches).drop("batch")
        return found.filter(is_related(found)) if len(found) else found

    def decisions(self, triple: Fact, batches: Collection[int]) -> list[dict[str, Any]]:
        """The `run` and the time of each, and the rest of a DECISION. The last that a batch was given counts."""
        rows = self._about("decisions", strings([triple.subject]), batches)
        latest = {
            row.pop("batch"): row
            for row in rows.filter(predicate=triple.relation, object=triple.object).drop(TRIPLE).to_dicts()
        }
        query = "SELECT number, run, at FROM batches WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"
        return [
            {"run": run, "at": at, **latest[number]} for number, run, at in self._rows(query, json.dumps([*latest]))
        ]

    def statements_of(self, batch: int) -> pl.DataFrame:
        rows = self._rows(f"SELECT {', '.join(STATEMENT)} FROM statements WHERE batch = ?", batch)
        pages = self._rows("SELECT data FROM pages WHERE batch = ? AND of_table = 'statements'", batch, format=2)
        with self._reporting():
            return pl.concat(
                [pl.DataFrame(rows, STATEMENT, orient="row"), *(pl.read_parquet(data) for (data,) in pages)]
            )

    def _about(self, table: str, subjects: pl.Series, batches: Collection[int]) -> pl.DataFrame:
        """The rows of some subjects, each with its `batch`, the oldest first."""
        schema: dict[str, type[pl.DataType]] = {"batch": pl.Int64, **_SCHEMAS[table]}
        asked, wanted = "(SELECT value FROM json_each(?))", subjects.implode()
        rows = self._rows(f"SELECT * FROM {table} WHERE subject IN {asked}", json.dumps(subjects.to_list()))
        pages = self._rows(
            f"SELECT batch, page FROM pages WHERE of_table = ? AND page IN"
            f" (SELECT page FROM page_subjects WHERE subject_crc IN {asked}) ORDER BY page",
            table,
            json.dumps(_crcs(subjects)),
            format=2,
        )
        found = [pl.DataFrame([row for row in rows if row[0] in batches], schema, orient="row")]
        for batch, page in pages:
            for (data,) in self._rows("SELECT data FROM pages WHERE page = ?", page) if batch in batches else ():
                with self._reporting():
                    own = pl.scan_parquet(data).filter(pl.col("subject").is_in(wanted))
                    found.append(own.select(pl.lit(batch, pl.Int64).alias("batch"), pl.all()).collect())
        return pl.concat(found).sort("batch", maintain_order=True)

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
                _insert(database, "statements", number, entry.statements)
            _insert(database, "decisions", number, entry.decisions)
            _set_verdicts(database, entry.verdicts)

    def set_verdicts(self, verdicts: Iterable[Verdict], withdrawn: Iterable[Fact] = ()) -> None:
        with self._writing() as database:
            _set_verdicts(database, verdicts)
            database.executemany("DELETE FROM verdicts WHERE (subject, predicate, object) = (?, ?, ?)", withdrawn)

    def forget(self, run: str) -> None:
        if self.path.is_file():
            with self._writing() as database:
                _delete(database, "run", run)

    def _rows(self, query: str, *values: object, format: int = 1) -> list[Any]:
        """None from a ledger that is older than the format which the query needs."""
        if not self.path.exists():
            return []
        with self._reporting(), closing(sqlite3.connect(self.path, timeout=60)) as database:
            return database.execute(query, values).fetchall() if self._version(database) >= format else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._reporting(), closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            for version in range(self._version(database) + 1, FORMAT_VERSION + 1):
                for command in (*_ADDED_IN_FORMAT[version].split(";"), f"PRAGMA user_version = {version}"):
                    database.execute(command)
            yield database
            database.execute("COMMIT")

    def _version(self, database: sqlite3.Connection) -> int:
        """0 for a file that has no tables yet."""
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, version, tables = database.execute(query).fetchone()
        if tables and application != _APPLICATION:
            raise InputError(f"{self.path}: this database is not a kgpop ledger")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path}: its format version is {version}, and this kgpop reads {FORMAT_VERSION}")
        return int(version) if tables else 0

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise StoreError(f"{self.path}: the ledger failed: {error}") from None
        except (sqlite3.DatabaseError, pl.exceptions.ComputeError) as error:
            raise InputError(f"{self.path}: this is not a kgpop ledger, or it is damaged ({error})") from None


def _insert(database: sqlite3.Connection, table: str, batch: int, parts: Iterable[pl.DataFrame]) -> None:
    """Once a batch has pages it gets no more rows, so what is in a later page is always the newer."""
    has_pages = database.execute("SELECT 1 FROM pages WHERE batch = ? AND of_table = ?", [batch, table]).fetchone()
    subjects = list[pl.DataFrame]()
    for part in parts:
        rows = part.select(*_SCHEMAS[table])
        if len(rows) < PAGED_FROM and not (has_pages or subjects):
            database.executemany(
                f"INSERT OR REPLACE INTO {table} VALUES ({batch:d}{', ?' * rows.width})", rows.iter_rows()
            )
            continue
        pages = list(rows.cast(pl.Schema(_SCHEMAS[table])).iter_slices(PAGE_SIZE))
        for page, data in zip(pages, in_parallel(_parquet, pages), strict=True):
            number = database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?)", [batch, table, data]).lastrowid
            subjects.append(pl.DataFrame({"crc": _crcs(page["subject"].unique()), "page": number}))
    if subjects:  # in the order of the index, which is several times faster
        database.executemany(
            "INSERT OR IGNORE INTO page_subjects VALUES (?, ?)", pl.concat(subjects).sort("crc").iter_rows()
        )


def _parquet(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(buffer := BytesIO(), compression="zstd", compression_level=1, statistics=False)
    return buffer.getvalue()


def _crcs(subjects: pl.Series) -> list[int]:
    return list(map(crc32, subjects.cast(pl.Binary).to_list()))


def _delete(database: sqlite3.Connection, column: str, value: str) -> None:
    for (number,) in database.execute(f"DELETE FROM batches WHERE {column} = ? RETURNING number", [value]).fetchall():
        for table in _SCHEMAS:
            database.execute(f"DELETE FROM {table} WHERE batch = ?", [number])
        if database.execute("DELETE FROM pages WHERE batch = ?", [number]).rowcount:
            database.execute("DELETE FROM page_subjects WHERE page NOT IN (SELECT page FROM pages)")


def _set_verdicts(database: sqlite3.Connection, verdicts: Iterable[Verdict]) -> None:
    rows = (
        (*one.triple, one.is_right, one.sampling, one.at or now(), one.lesson and json.dumps(one.lesson))
        for one in verdicts
    )
    database.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
