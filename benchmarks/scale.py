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

import polars as pl

import kgpop
from benchmarks.inputs import Inputs
from benchmarks.measure import command_line, python
from benchmarks.quality import Rows
from kgpop.sparql.lookups import relation_triples
from tests import servers

EXAMPLES = Path(__file__).parent.parent / "examples"
_API = "import kgpop; kgpop.populate(argv[0], argv[1])"
_ANNOUNCED_WRITE = """
import json, sys, kgpop
graph, candidates, shapes = kgpop.Connection(**json.loads(sys.argv[1])), *sys.argv[2:]
kgpop.populate(graph, candidates, shapes=shapes, progress=lambda step, *_: step == "write" and print(flush=True))
"""
_PLUGIN = """
import rdflib
from kgpop.loaders.candidates import read_candidates
graph = rdflib.Graph(store="kgpop")
graph.open(argv[0])
for *triple, source, _, confidence in read_candidates(argv[1], None, None).rows():
    graph.store.propose(tuple(rdflib.URIRef(term[1:-1]) for term in triple), confidence, source)
graph.commit()
"""


def _scratch(inputs: Inputs, store: Path) -> Path:
    shutil.rmtree(inputs.work / "scratch", ignore_errors=True)
    return shutil.copytree(store, inputs.work / "scratch")


def many_candidates(inputs: Inputs) -> Rows:
    """The chinese task copied around shared hubs: written with the defaults, and a dry run of the paper's."""
    for copies in (2, 14, 20):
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
def _backends(inputs: Inputs) -> Iterator[dict[str, kgpop.Connection]]:
    """The dbpedia graph in a store, on an Oxigraph server, and on Virtuoso with its usual row cap."""
    folder, store = inputs.work / "servers", inputs.task("dbpedia").store
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(store, folder / "oxigraph")
    os.environ |= {"KGPOP_USER": "dba", "KGPOP_PASSWORD": "dba"}
    with servers.oxigraph("--location", folder / "oxigraph") as oxigraph, servers.virtuoso(folder, 10_000) as virtuoso:
        shutil.copy(inputs.dump("dbpedia"), folder / "kb.nt")
        address = (folder / "virtuoso.ini").read_text().split("ServerPort = ")[1].split()[0]
        load = "exec=DB.DBA.TTLP_MT(file_to_string_output('kb.nt'), '', 'urn:kb', 255); checkpoint;"
        subprocess.run(["isql-vt", address, "dba", "dba", load], check=True, capture_output=True)
        yield {
            "store": kgpop.Connection(str(_scratch(inputs, store))),
            "Oxigraph server": kgpop.Connection(oxigraph),
            "Virtuoso": kgpop.Connection(virtuoso, graph="urn:kb", update_url=f"{virtuoso}-auth"),
        }


def _options(graph: kgpop.Connection, *, writing: bool) -> list[object]:
    return [
        graph.location,
        *["--graph", graph.graph] * bool(graph.graph),
        *["--update-url", graph.update_url] * bool(graph.update_url and writing),
    ]


def _contents(graph: kgpop.Connection, relations: list[str] | None = None) -> set[tuple[str, ...]]:
    return set(relation_triples(graph.open(), relations).rows())


def endpoints(inputs: Inputs) -> Rows:
    """The dbpedia task on each backend, with whether all give the same results."""
    shapes, decisions, first = inputs.work / "shapes.ttl", inputs.work / "decisions.tsv", None
    with _backends(inputs) as backends:
        for name, graph in backends.items():
            before = _contents(graph)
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
                "undo restores": _contents(graph) == before,
            }


def killed_writes(inputs: Inputs) -> Rows:
    """Kill `populate` at 20 random moments of its write, then run it again."""
    rng, candidates = random.Random(0), inputs.work / "few.jsonl"
    with _backends(inputs) as backends:
        rows = kgpop.populate(backends["store"], inputs.task("dbpedia").candidates, dry_run=True).decisions
        relations = (
            rows.filter(decision="accepted")["predicate"]
            .value_counts()
            .sort("count", "predicate")["predicate"]
            .head(40)
            .to_list()
        )
        new = [
            {"s": f"urn:new:{n}", "p": relations[n % 40], "o": f"urn:value:{n}", "score": 0.85 + n % 9 / 100}
            for n in range(2_000)
        ]
        pl.DataFrame(new).write_ndjson(candidates)
        kgpop.mine(backends["store"], relations=relations).save(inputs.work / "few.ttl")
        for name, graph in backends.items():
            arguments = json.dumps(vars(graph)), candidates, inputs.work / "few.ttl"
            before, whole = (
                _contents(graph, relations),
                kgpop.populate(graph, candidates, shapes=inputs.work / "few.ttl"),
            )
            after, interrupted, lost, different = _contents(graph, relations), 0, 0, 0
            for _ in range(20):
                kgpop.undo(graph, whole.run)
                with subprocess.Popen(
                    [sys.executable, "-c", _ANNOUNCED_WRITE, *arguments], stdout=subprocess.PIPE
                ) as process:
                    process.stdout.readline()
                    time.sleep(rng.uniform(0, whole.seconds["write"]))
                    process.kill()
                interrupted += [run.complete for run in kgpop.runs(graph)] != [True]
                lost += len(before - _contents(graph, relations))
                kgpop.populate(graph, candidates, shapes=inputs.work / "few.ttl")
                different += _contents(graph, relations) != after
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
