"""Large inputs, and every interface."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import kgpop
from benchmarks.inputs import Inputs
from benchmarks.measure import Rows, command_line, python
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes
from tests import servers

EXAMPLES = Path(__file__).parent.parent / "examples"
_API = "import kgpop; kgpop.populate(argv[0], argv[1])"
_ANNOUNCED_WRITE = """
import json, sys, kgpop
graph = kgpop.Connection(**json.loads(sys.argv[1]))
kgpop.populate(graph, sys.argv[2], progress=lambda step, *_: step == "write" and print(flush=True))
"""
_PLUGIN = """
import rdflib
from kgpop.loaders.candidates import read_candidates
graph = rdflib.Graph(store="kgpop")
graph.open(argv[0])
statements = read_candidates(argv[1]).select("subject", "predicate", "object", "confidence", "source")
for *triple, confidence, source in statements.rows():
    graph.store.propose(tuple(rdflib.URIRef(term[1:-1]) for term in triple), confidence, source)
graph.commit()
"""


def _scratch(inputs: Inputs, store: Path) -> Path:
    shutil.rmtree(inputs.work / "scratch", ignore_errors=True)
    return shutil.copytree(store, inputs.work / "scratch")


def many_candidates(inputs: Inputs) -> Rows:
    """The chinese task copied around shared hubs: written with the defaults, and a dry run of the paper's."""
    for copies in (2, 15, 20):
        task = inputs.copied("chinese", copies)
        default = command_line("populate", _scratch(inputs, task.store), task.candidates, "--json")
        paper = command_line("populate", task.store, task.candidates, "--json", "--preset=paper")
        yield {
            "candidates": default.json["candidates"],
            "default": default,
            "written": default.json["written"],
            "its steps, s": " ".join(f"{step} {seconds:.0f}" for step, seconds in default.json["seconds"].items()),
            "paper": paper,
            "its gap": f"{paper.json['bound'] / paper.json['objective'] - 1:.4%}",
        }


def large_graph(inputs: Inputs) -> Rows:
    """A generated store of 20 million triples and 2,000 relations."""
    task, shapes = inputs.generated(20_000_000, 2_000), inputs.work / "generated-shapes.ttl"
    mined = command_line("mine", task.store, "-o", shapes)
    yield {"command": "mine", "run": mined, "shapes": f"{shapes.stat().st_size / 1e6:.1f} MB"}
    run = command_line("populate", task.store, task.candidates, "--shapes", shapes, "--json")
    kgpop.undo(task.store, run.json["run"])
    yield {"command": "populate --shapes, 100 candidates", "run": run}
    yield {"command": "--help", "run": command_line("--help")}


@contextmanager
def _backends(inputs: Inputs, store: Path, dump: Path) -> Iterator[dict[str, kgpop.Connection]]:
    """One graph in a store, on an Oxigraph server, and on Virtuoso with its usual row cap."""
    with TemporaryDirectory(dir=inputs.work) as temporary:
        folder = Path(temporary)
        embedded, served = (shutil.copytree(store, folder / name) for name in ("embedded", "served"))
        shutil.copy(dump, folder / "graph.ttl")
        os.environ |= {"KGPOP_USER": "dba", "KGPOP_PASSWORD": "dba"}
        with servers.oxigraph("--location", served) as oxigraph, servers.virtuoso(folder, 10_000) as virtuoso:
            address = (folder / "virtuoso.ini").read_text().split("ServerPort = ")[1].split()[0]
            load = "exec=DB.DBA.TTLP_MT(file_to_string_output('graph.ttl'), '', 'urn:kb', 255); checkpoint;"
            subprocess.run(["isql-vt", address, "dba", "dba", load], check=True, capture_output=True)
            yield {
                "store": kgpop.Connection(str(embedded)),
                "Oxigraph server": kgpop.Connection(oxigraph),
                "Virtuoso": kgpop.Connection(virtuoso, graph="urn:kb", update_url=f"{virtuoso}-auth"),
            }


def _options(graph: kgpop.Connection, *, writing: bool) -> list[object]:
    return [
        graph.location,
        *["--graph", graph.graph] * bool(graph.graph),
        *["--update-url", graph.update_url] * bool(graph.update_url and writing),
    ]


def _contents(graph: kgpop.Connection) -> set[tuple[str, ...]]:
    return set(relation_triples(graph.open(), None).rows())


def _size(graph: kgpop.Connection) -> tuple[dict[str, int], int]:
    return relation_sizes(graph.open()), len(kgpop.runs(graph))


def endpoints(inputs: Inputs) -> Rows:
    """The dbpedia task on each backend, with whether all give the same results."""
    shapes, decisions, first = inputs.work / "shapes.ttl", inputs.work / "decisions.tsv", None
    with _backends(inputs, inputs.task("dbpedia").store, inputs.dump("dbpedia")) as backends:
        for name, graph in backends.items():
            before = _size(graph)
            mined = command_line("mine", *_options(graph, writing=False), "-o", shapes)
            run = command_line(
                "populate",
                *_options(graph, writing=True),
                inputs.task("dbpedia").candidates,
                "--decisions",
                decisions,
                "--json",
            )
            again = kgpop.populate(graph, inputs.task("dbpedia").candidates).written
            checked = command_line("validate", *_options(graph, writing=False), "--shapes", shapes, "--json")
            undone = command_line("undo", *_options(graph, writing=True), run.json["run"])
            results = shapes.read_bytes(), decisions.read_bytes(), checked.output
            first = first or results
            yield {
                "backend": name,
                "mine": mined,
                "populate": run,
                "validate": checked,
                "undo": undone,
                "same results": results == first,
                "rerun writes": again,
                "undo restores each count": _size(graph) == before,
            }


def killed_writes(inputs: Inputs) -> Rows:
    """Kill `populate` at 20 random moments of a write of 1,000 triples, then run it again."""
    rng, candidates, dump = random.Random(0), inputs.work / "births.jsonl", EXAMPLES / "graph.ttl"
    births = [{"s": f"urn:new:{n}", "p": "birthPlace", "o": "Paris", "score": 0.85 + n % 9 / 100} for n in range(1000)]
    pl.DataFrame(births).write_ndjson(candidates)
    with _backends(inputs, inputs.store("example", dump), dump) as backends:
        for name, graph in backends.items():
            before, whole = _contents(graph), kgpop.populate(graph, candidates)
            after, interrupted, lost, different = _contents(graph), 0, 0, 0
            for _ in range(20):
                kgpop.undo(graph, whole.run)
                command = [sys.executable, "-c", _ANNOUNCED_WRITE, json.dumps(vars(graph)), candidates]
                with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                    process.stdout.readline()
                    time.sleep(rng.uniform(0, whole.seconds["write"]))
                    process.kill()
                interrupted += [run.complete for run in kgpop.runs(graph)] != [True]
                lost += len(before - _contents(graph))
                kgpop.populate(graph, candidates)
                different += _contents(graph) != after
            yield {
                "backend": name,
                "runs cut short": interrupted,
                "triples lost": lost,
                "reruns that differ": different,
            }


def interfaces(inputs: Inputs) -> Rows:
    """One `populate` that writes, through each interface."""
    small = inputs.store("example", EXAMPLES / "graph.ttl"), EXAMPLES / "candidates.ttl"
    for name, (store, candidates) in {
        "example": small,
        "freebase": vars(inputs.task("freebase")).values(),
        "freebase x 5": vars(inputs.copied("freebase", 5)).values(),
    }.items():
        row: dict[str, object] = {
            "input": name,
            "command line": command_line("populate", _scratch(inputs, store), candidates),
        }
        row |= {
            title: python(code, _scratch(inputs, store), candidates)
            for title, code in (("API", _API), ("plugin", _PLUGIN))
        }
        with servers.oxigraph("--location", _scratch(inputs, store)) as url:
            yield row | {"Oxigraph server": command_line("populate", url, candidates)}


def review_page(inputs: Inputs) -> Rows:
    """The page for the chinese task, in headless Chromium."""
    from playwright.sync_api import sync_playwright

    task, path = inputs.task("chinese"), inputs.work / "review.html"
    result = kgpop.populate(task.store, task.candidates, dry_run=True)
    result.save_html(path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.resolve().as_uri())
        page.wait_for_selector(".row")
        opened, start = time.perf_counter() - start, time.perf_counter()
        page.fill("#search", "导演 graph")
        filtered = time.perf_counter() - start
    yield {
        "decisions": len(result.decisions),
        "size": f"{path.stat().st_size / 1e6:.1f} MB",
        "opens": f"{opened:.2f} s",
        "filters": f"{filtered:.2f} s",
    }
