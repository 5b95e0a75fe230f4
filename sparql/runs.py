"""Runs: the record of what kgpop wrote, in a named graph each, and the only code that changes a graph."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgpop.errors import StoreError
from kgpop.shapes.terms import QUAD, TRIPLE, digest, frame, literal, text_of
from kgpop.shapes.vocabulary import KGP, OWN, PROV, RDF, XSD
from kgpop.sparql.graph import Graph, TooLarge
from kgpop.sparql.lookups import held
from kgpop.sparql.templates import update

FORMAT_VERSION = 1
_RUN = f"<{OWN.base}run:"


@dataclass(frozen=True)
class Run:
    id: str
    graph: str | None
    """The named graph that the run wrote to, or None for the default graph."""
    triples: int
    """How many triples it set out to write."""
    started: str
    complete: bool
    annotations: str
    """`rdf12` or `classic`."""

    @property
    def iri(self) -> str:
        return f"{_RUN}{self.id}>"


def list_runs(graph: Graph) -> list[Run]:
    """All runs in the store, the oldest first."""
    runs = {}
    for row in graph.select("runs").iter_rows(named=True):
        if row["version"] > FORMAT_VERSION:
            raise StoreError(f"{graph.name} holds a run of a newer kgpop (format {row['version']}); upgrade")
        target = None if row["target"] == KGP.DefaultGraph else row["target"]
        started, style = text_of([row["started"], row["style"]])
        name = row["run"].removeprefix(_RUN)[:-1]
        runs[name] = Run(name, target, row["n"], started, row["ended"] is not None, style)
    return sorted(runs.values(), key=lambda run: (datetime.fromisoformat(run.started), run.id))


def reifiers(triples: pl.DataFrame) -> pl.Series:
    lines = triples.select(pl.concat_str(TRIPLE, separator=" ")).to_series()
    return pl.Series("reifier", [OWN[f"fact:{digest(line, 32)}"] for line in lines], pl.String)


def written_by(graph: Graph, runs: list[Run], names: pl.Series) -> NDArray[np.bool_]:
    """Which of the reifiers belong to one of the runs."""
    found = np.zeros(len(names), dtype=bool)
    if runs:
        claims = graph.select("run_claims", names.to_frame("reifier"))
        found[claims.filter(pl.col("run").is_in([run.iri for run in runs]))["key"]] = True
    return found


def plan(graph: Graph, fingerprint: str, triples: int) -> tuple[Run, bool]:
    """The run for an input, and whether it is an interrupted one that goes on."""
    runs, stem = {run.id: run for run in list_runs(graph)}, digest(f"{fingerprint} {graph.target}", 12)
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    name = next(name for name in names if name not in runs or not runs[name].complete)
    style = "rdf12" if graph.has_triple_terms else "classic"
    return runs.get(name) or Run(name, graph.target, triples, _now(), False, style), name in runs


def write(graph: Graph, run: Run, facts: pl.DataFrame, progress: Callable[[int], None]) -> None:
    """Add triples, which have a `confidence` and `sources`, and read them back.

    A store takes it all as one transaction. On an endpoint each triple travels with its annotation, so
    whatever an interruption leaves behind is on record, and the run gets its end last.
    """
    if graph.write_batch is None:
        graph.insert(_all_quads(run, facts))
        return
    graph.insert(_header(run))
    _confirm(graph, any(other.id == run.id for other in list_runs(graph)), "the run's record")
    try:
        size = graph.write_batch // 6
        for n, batch in enumerate(facts.iter_slices(size)):
            _send(graph, graph.insert, pl.concat([_annotations(run, batch), _data(run, batch)]))
            progress(n * size + len(batch))
        _confirm(graph, held(graph, facts).all() and written_by(graph, [run], reifiers(facts)).all(), "the triples")
        graph.insert(_end(run))
        _confirm(graph, any(other.id == run.id and other.complete for other in list_runs(graph)), "the run's end")
    except StoreError as error:
        raise StoreError(f"{error}. Run {run.id} is interrupted: repeat the command, or undo the run") from None


def as_update(run: Run, facts: pl.DataFrame, batch: int = 1_000) -> str:
    """The SPARQL update that does what `write` does."""
    parts = [_header(run)]
    parts += [pl.concat([_annotations(run, rows), _data(run, rows)]) for rows in facts.iter_slices(batch // 6)]
    return ";\n".join(update("INSERT", quads) for part in (*parts, _end(run)) for quads in part.iter_slices(batch))


def undo(graph: Graph, run: Run) -> int:
    """Remove the run's triples, then its record, so that an interrupted undo can be repeated."""
    graph = graph.on(run.graph)
    facts = graph.select("run_triples", frame([(run.iri,)], ("run",)), [run.annotations])
    facts = facts.with_columns(
        object=pl.Series(
            [
                text_of([spelled])[0] if spelled else value
                for value, spelled in facts.select("object", "spelling").rows()
            ],
            dtype=pl.String,
        )
    )
    runs = list_runs(graph)
    # A triple that someone removed and a later run wrote again belongs to that run.
    later = [other for other in runs[runs.index(run) + 1 :] if other.graph == run.graph]
    facts = facts.filter(~written_by(graph, later, facts["reifier"]))
    present = int(held(graph, facts).sum())
    _send(graph, graph.delete, _data(run, facts))
    # A union default graph may still show a triple that another graph holds too.
    left = int(held(graph, facts).sum())
    _confirm(graph, left == 0 or (run.graph is None and left < present), "the removal")
    graph.drop(run.iri)
    _confirm(graph, run not in list_runs(graph), "the removal of the run's record")
    return present - left


def _send(graph: Graph, change: Callable[[pl.DataFrame], None], quads: pl.DataFrame) -> None:
    for batch in quads.iter_slices(graph.write_batch or max(len(quads), 1)):
        try:
            change(batch)
        except TooLarge:
            if len(batch) == 1:
                raise
            for half in batch.iter_slices((len(batch) + 1) // 2):
                _send(graph, change, half)


def _confirm(graph: Graph, done: bool | np.bool_, what: str) -> None:
    if not done:
        raise StoreError(f"{graph.name} took the update but does not show {what}; check --update-url and --graph")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _about(run: Run, values: dict[str, str]) -> pl.DataFrame:
    return frame(((run.iri, predicate, value, run.iri) for predicate, value in values.items()), QUAD)


def _header(run: Run) -> pl.DataFrame:
    values = {
        RDF.type: KGP.Run,
        KGP.formatVersion: f'"{FORMAT_VERSION}"^^{XSD.integer}',
        KGP.into: run.graph or KGP.DefaultGraph,
        KGP.annotations: literal(run.annotations),
        KGP.planned: f'"{run.triples}"^^{XSD.integer}',
        PROV.startedAtTime: f'"{run.started}"^^{XSD.dateTime}',
    }
    return _about(run, values)


def _end(run: Run) -> pl.DataFrame:
    return _about(run, {PROV.endedAtTime: f'"{_now()}"^^{XSD.dateTime}'})


def _data(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    return facts.select(*TRIPLE, graph=pl.lit(run.graph, pl.String))


def _annotations(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    facts = facts.with_columns(reifiers(facts))

    def statements() -> Iterator[tuple[pl.DataFrame, str, pl.Expr]]:
        if run.annotations == "rdf12":
            yield facts, RDF.reifies, pl.format("<<( {} {} {} )>>", *TRIPLE)
        else:
            yield facts, RDF.type, pl.lit(RDF.Statement)
            yield from ((facts, RDF[part], pl.col(part)) for part in TRIPLE)
            # Virtuoso rounds numbers in its answers, and undo needs the exact one.
            typed = facts.filter(pl.col("object").str.contains(r'^".*>$'))
            yield typed, KGP.spelling, pl.lit(pl.Series(map(literal, typed["object"]), dtype=pl.String))
        yield facts, KGP.confidence, pl.format(f'"{{}}"^^{XSD.double}', "confidence")
        sources = facts.explode("sources").filter(~pl.col("sources").str.starts_with("_:"))
        yield sources, PROV.wasDerivedFrom, pl.col("sources")

    return pl.concat(
        rows.select(subject="reifier", predicate=pl.lit(predicate), object=value, graph=pl.lit(run.iri))
        for rows, predicate, value in statements()
    )


def _all_quads(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([_header(run), _annotations(run, facts), _data(run, facts), _end(run)])
