"""`populate`: the gate between candidate triples and the graph."""

from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

import polars as pl

from kgpop.connection import Connection, GraphInput, has_triples
from kgpop.errors import InputError
from kgpop.files import FilePath
from kgpop.inference.joint import Mentions
from kgpop.inference.solver import Solver
from kgpop.loaders.candidates import CandidateInput, read_candidates
from kgpop.loaders.decisions import read_labels
from kgpop.mining import ShapesInput, read_shapes
from kgpop.population.context import Context
from kgpop.population.deciding import decide
from kgpop.population.encoding import Encoding
from kgpop.population.linking import link, link_as_published
from kgpop.population.mentions import IS_USABLE, Input
from kgpop.population.names import Resolver
from kgpop.population.neighbourhood import fetch_surroundings
from kgpop.population.result import Population
from kgpop.population.rules import Rules
from kgpop.presets import MIN_CONFIDENCE, TIME_LIMIT, Paper, Preset, paper_settings
from kgpop.progress import Progress, Stopwatch, silent
from kgpop.shapes.reading import Shapes
from kgpop.shapes.terms import TRIPLE, digest, document, frame, iri
from kgpop.shapes.vocabulary import RDFS
from kgpop.sparql import runs
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held


def populate(
    graph: GraphInput,
    candidates: CandidateInput,
    *,
    shapes: ShapesInput | None = None,
    labels: FilePath | Iterable[Any] | None = None,
    min_confidence: float | None = None,
    preset: Preset = "default",
    dry_run: bool = False,
    write: bool = False,
    format: str | None = None,
    default_confidence: float | None = None,
    new_entities: str | None = None,
    time_limit: float = TIME_LIMIT,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Population:
    """Decide on every candidate, and write the accepted ones to the graph.

    `dry_run` writes nothing, and neither does the paper's preset unless `write` is set. `labels` are a
    curator's verdicts. `new_entities` is a namespace for names that match nothing. The solver's
    independent parts go to `executor`.
    """
    paper, timed = paper_settings(preset), Stopwatch(progress)
    threshold = (0.0 if paper else MIN_CONFIDENCE) if min_confidence is None else min_confidence
    if not (0 <= threshold <= 1 and 0 <= (default_confidence or 0) <= 1 and 0 <= time_limit < 1e9):
        raise InputError("confidences must be from 0 to 1, and the time limit a number of seconds")
    writing = not dry_run and (write or not paper)
    connection = Connection.to(graph)

    with closing(connection.open(writable=writing)) as opened, Solver(time_limit, executor) as solver:
        with timed("read"):
            notes = [] if has_triples(opened) else ["the graph is empty, so it gives no clues"]
            resolver = Resolver(opened, new_entities and iri(new_entities, "--new-entities")[1:-1])
            given = Input.split(resolver.resolve(read_candidates(candidates, format, default_confidence)))
            solver.expect(len(given.statements))
            vouched = (
                None if labels is None else Resolver(opened, resolver.new_entity_base).resolve(read_labels(labels))
            )
            stated = None if shapes is None else read_shapes(shapes)
        with timed("mine"):
            context, mentions = _survey(opened, given, stated, paper, solver, timed)
        with timed("score"):
            linking = None
            if mentions:
                linking = link_as_published(context, mentions, paper) if paper else link(context, mentions)
            statements = given.linked(context.encoding, linking)
            outcome = decide(context, statements, vouched, threshold, paper, linking)
        with timed("write"):
            facts = _facts(opened, outcome.table, resolver.new_labels)
            fingerprint = digest(f"{document(outcome.table)} {threshold} {paper}", 32)
            run = _write(opened, fingerprint, facts, progress) if writing else None

    notes += (stated.notes if stated else []) + outcome.notes
    if paper and not (writing or dry_run):
        notes.append("the paper's settings accept much that is wrong, so they write only with --write")
    return Population(
        run=run,
        written=len(facts) if writing else 0,
        objective=outcome.objective,
        bound=outcome.bound,
        min_confidence=threshold,
        seconds=dict(timed.seconds),
        notes=notes,
        table=outcome.table,
        facts=facts,
        connection=connection,
        fingerprint=fingerprint,
    )


def _survey(
    graph: Graph, given: Input, shapes: Shapes | None, paper: Paper | None, solver: Solver, timed: Stopwatch
) -> tuple[Context, Mentions | None]:
    """Learn what the graph requires of the candidates' relations, and what it says of their entities."""
    joint = not given.links.is_empty() or bool(paper and paper.baseline == "pipeline")
    if joint and paper and paper.baseline not in (None, "pipeline"):
        raise InputError(f"the baseline {paper.baseline} needs linked candidates; for mentions there is pipeline")
    rules = Rules.gather(graph, shapes, set(given.usable["predicate"].unique()), whole=joint or not paper)
    relations = rules.relations
    encoding = Encoding.of(given.nodes(), relations)
    mentions = given.encode(encoding) if joint else None
    possible = mentions.triples if mentions else encoding.encode(given.linked(encoding, None).filter(IS_USABLE))
    surroundings = fetch_surroundings(graph, encoding, possible.distinct()[0])
    rules = rules.settled(relations, surroundings.facts, surroundings.evidence)
    return Context(graph, encoding, surroundings, rules, rules.clues(paper, joint=joint), solver, timed), mentions


def _facts(graph: Graph, table: pl.DataFrame, new_labels: dict[str, str]) -> pl.DataFrame:
    """The accepted triples, after the labels of the new entities in them."""
    accepted = table.filter(decision="accepted").select(*TRIPLE, "confidence", "sources")
    used = set(pl.concat([accepted["subject"], accepted["object"]])) if new_labels else set()
    names = frame((entity, RDFS.label, label) for entity, label in sorted(new_labels.items()) if entity in used)
    names = names.filter(~held(graph, names)).join(accepted, on=TRIPLE, how="anti", maintain_order="left")
    return pl.concat([names.with_columns(confidence=1.0), accepted], how="diagonal").select(accepted.columns)


def _write(graph: Graph, fingerprint: str, facts: pl.DataFrame, progress: Progress) -> str | None:
    run, interrupted = runs.plan(graph, fingerprint, len(facts))
    if facts.is_empty() and not interrupted:
        return None
    runs.write(graph, run, facts, lambda done: progress("write", done, len(facts)))
    return run.id
