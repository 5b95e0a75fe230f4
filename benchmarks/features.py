"""Each feature through each interface that has it, on a small and a large input."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import polars as pl

import kgpop
from benchmarks.inputs import EXAMPLES, FIRST_RELEASE, Inputs, read_ntriples
from benchmarks.measure import Rows, Setup, command_line, python, refusable
from benchmarks.variants import split, statements_of
from kgpop.shapes.terms import TRIPLE
from tests import servers

_API = "import json, kgpop; getattr(kgpop, argv[0])(*argv[2:], **json.loads(argv[1]))"
_PLUGIN = """
import json, rdflib
graph = rdflib.Graph(store="kgpop")
graph.open(argv[0])
graph.store.options.update(json.loads(argv[2]))
for line in open(argv[1], encoding="utf-8"):
    row = json.loads(line)
    triple = tuple(row.pop(part) for part in ("subject", "predicate", "object"))
    graph.store.propose(triple, **row)
graph.commit()
"""
_SHAPES = """
@prefix sh: <http://www.w3.org/ns/shacl#> .
[] sh:targetSubjectsOf {0} ; sh:path {0} ; sh:nodeKind sh:IRI ; sh:pattern "^http" .
"""


@dataclass(frozen=True)
class Job:
    store: Path
    verb: str
    arguments: list[object]
    options: dict[str, object] = field(default_factory=dict)
    earlier: Path | None = None
    """A batch that is written first."""


def features(inputs: Inputs) -> Rows:
    """Each run starts on a store that is new. The server is timed for one request, once it is up."""
    for size, jobs in (("small", _small_jobs(inputs)), ("large", _large_jobs(inputs))):
        for name, job in jobs:
            yield {"feature": name, "input": size, **_times(inputs, job)}


def _small_jobs(inputs: Inputs) -> Iterator[tuple[str, Job]]:
    store = inputs.store("example", EXAMPLES / "graph.ttl")
    fact = "<http://example.org/Marie_Curie>", "<http://example.org/birthPlace>", "<http://example.org/Warsaw>"
    return _jobs(inputs, store, EXAMPLES / "candidates.ttl", Job(store, "populate", [EXAMPLES / "answer.txt"]), fact)


def _large_jobs(inputs: Inputs) -> Iterator[tuple[str, Job]]:
    task, answers = inputs.task("chinese"), inputs.task("llm-webnlg")
    fact = read_ntriples(inputs.data / "chinese/kb.nt.gz").row(0)
    return _jobs(inputs, task.store, task.candidates, Job(answers.store, "populate", [answers.candidates]), fact)


def _jobs(inputs: Inputs, store: Path, scored: Path, raw: Job, fact: tuple[str, ...]) -> Iterator[tuple[str, Job]]:
    plain, work = Job(store, "populate", [scored]), inputs.work
    yield "scored RDF-star", plain
    yield "raw answers", raw
    yield "new entities", replace(raw, options={"new_entities": "urn:new:"})
    yield "verify", replace(raw, options={"verify": True})
    asked = kgpop.populate(store, scored, dry_run=True).decisions.filter(decision="accepted").head(100)
    verdicts = pl.concat(
        [asked.select(*TRIPLE, verdict=True), pl.DataFrame([(*fact, False)], [*TRIPLE, "verdict"], orient="row")]
    )
    verdicts.write_csv(work / "labels.csv")
    yield "labels and retracting", replace(plain, options={"labels": str(work / "labels.csv"), "retract": True})
    for day, rows in enumerate(split(statements_of(scored), 2)):
        rows.write_ndjson(work / f"day{day}.jsonl")
    yield "a second day", Job(store, "populate", [work / "day1.jsonl"], earlier=work / "day0.jsonl")
    (work / "own.ttl").write_text(_SHAPES.format(asked["predicate"].mode().min()))
    yield "own shapes", replace(plain, options={"shapes": str(work / "own.ttl")})
    yield "explain", Job(store, "explain", list(asked.select(TRIPLE).row(0)), earlier=scored)
    yield "audit", Job(store, "audit", [])


def _times(inputs: Inputs, job: Job) -> dict[str, object]:
    scratch, options = inputs.work / "scratch", json.dumps(job.options)

    def prepare() -> None:
        inputs.scratch(job.store)
        if job.earlier:
            kgpop.populate(scratch, job.earlier)

    flags = [f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in job.options.items()]
    run, fresh = partial(command_line, job.verb, scratch, *job.arguments, *flags), Setup(prepare)
    times = {
        "command line": run(setup=fresh),
        "API": python(_API, job.verb, options, scratch, *job.arguments, setup=fresh),
    }
    statements = inputs.work / "statements.jsonl"
    if job.verb == "populate":
        statements_of(job.arguments[0]).write_ndjson(statements)
        times["plugin"] = python(_PLUGIN, scratch, statements, options, setup=fresh)
    if job.verb != "audit" and "verify" not in job.options:
        times["server"] = f"{sorted(prepare() or _served(scratch, job, statements) for _ in range(3))[1]:.2f} s"
    if job.verb == "audit" or not (job.options or job.earlier):
        times["endpoint"] = _on_endpoint(inputs, job)
    return times | {FIRST_RELEASE: refusable(partial(run, setup=inputs.setups(job.store)[FIRST_RELEASE]))}


def _served(store: Path, job: Job, statements: Path) -> float:
    options = dict(job.options)
    shapes = ["--shapes", options.pop("shapes")] if "shapes" in options else []
    command = [sys.executable, "-m", "kgpop", "serve", store, "--port", "0", *shapes]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            if job.verb == "explain":
                request = Request(f"{url}explain?{urlencode(dict(zip(TRIPLE, job.arguments, strict=True)))}")
            else:
                options |= {"labels": pl.read_csv(options["labels"]).to_dicts()} if "labels" in options else {}
                body = json.dumps(
                    {"candidates": pl.read_ndjson(statements, infer_schema_length=None).to_dicts(), **options},
                    ensure_ascii=False,
                )
                request = Request(f"{url}populate", body.encode(), {"Content-Type": "application/json"})
            start = time.perf_counter()
            with urlopen(request) as answer:
                answer.read()
            return time.perf_counter() - start
        finally:
            server.kill()


def _on_endpoint(inputs: Inputs, job: Job) -> object:
    with servers.oxigraph("--location", inputs.scratch(job.store)) as url:
        undo = Setup(lambda: [kgpop.undo(url, run.id) for run in kgpop.runs(url)])
        return command_line(job.verb, url, *job.arguments, setup=undo)
