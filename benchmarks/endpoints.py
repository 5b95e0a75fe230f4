"""The same work on each kind of server, killed writes, and a cluster."""

import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil
from distributed import Client

import kgpop
from benchmarks.inputs import EXAMPLES, Inputs, forget
from benchmarks.measure import Rows, Setup, command_line, measure_once
from kgpop.sparql.lookups import relation_triples
from kgpop.sparql.mining import relation_sizes
from tests import servers

_KILLED_AFTER = 25
_ANNOUNCED_WRITE = """
import json, sys, kgpop
graph = kgpop.Connection(**json.loads(sys.argv[1]))
kgpop.populate(graph, sys.argv[2], progress=lambda step, *_: step == "write" and print(flush=True))
"""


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


def _undo_all(graph: kgpop.Connection) -> None:
    for run in kgpop.runs(graph):
        kgpop.undo(graph, run.id)
    if graph.path:
        forget(graph.path)


def endpoints(inputs: Inputs) -> Rows:
    """The dbpedia task on each backend, with whether all give the same results."""
    shapes, decisions, first = inputs.work / "shapes.ttl", inputs.work / "decisions.tsv", None
    with _backends(inputs, inputs.task("dbpedia").store, inputs.dump("dbpedia")) as backends:
        for name, graph in backends.items():
            before = _size(graph)
            fresh = Setup(partial(_undo_all, graph))
            mined = command_line("mine", *_options(graph, writing=False), "-o", shapes, setup=fresh)
            options = [*_options(graph, writing=True), inputs.task("dbpedia").candidates, "--decisions", decisions]
            run = command_line("populate", *options, "--json", setup=fresh)
            again = kgpop.populate(graph, inputs.task("dbpedia").candidates).written
            checked = command_line("validate", *_options(graph, writing=False), "--shapes", shapes, "--json")
            written = Setup(partial(kgpop.populate, graph, inputs.task("dbpedia").candidates))
            undone = command_line("undo", *_options(graph, writing=True), run.json["run"], setup=written)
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


def cluster(inputs: Inputs) -> Rows:
    """A million candidates, written to Oxigraph's server. The CPU times are in seconds."""
    task, decisions, first = inputs.copied("chinese", 15), inputs.work / "decisions.tsv", None
    for title in ("no cluster", "two workers", "two workers, one killed"):
        with servers.oxigraph("--location", inputs.scratch(task.store)) as url, ExitStack() as stack:
            (server,), options, workers = psutil.Process().children(), ["--decisions", decisions, "--json"], []
            if title != "no cluster":
                address, workers = stack.enter_context(_dask())
                options += ["--scheduler", address]
            if "killed" in title:
                threading.Timer(_KILLED_AFTER, workers.pop().kill).start()
            run = measure_once(sys.executable, "-m", "kgpop", "populate", url, task.candidates, *options)
            digest = sha256(decisions.read_bytes()).digest()
            yield {
                "setting": title,
                "run": run,
                "client": f"{run.cpu_seconds:.0f}",
                "cluster": "" if "killed" in title else f"{sum(sum(one.cpu_times()[:2]) for one in workers):.0f}",
                "server": f"{sum(server.cpu_times()[:2]):.0f}",
                "same decisions": digest == (first := first or digest),
                "notes": run.json["notes"],
            }


@contextmanager
def _dask() -> Iterator[tuple[str, list[psutil.Process]]]:
    """The address of a scheduler, and its process and those of two workers, which nobody restarts."""
    port, local = servers.free_port(), ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = ("worker", address := f"tcp://127.0.0.1:{port}", "--nthreads", "1", "--no-nanny")
    commands = (
        [sys.executable, "-m", "dask", *own, *local] for own in (("scheduler", "--port", str(port)), worker, worker)
    )
    processes = [psutil.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2)
        yield address, list(processes)
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()
