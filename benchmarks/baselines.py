"""Each step beside the best other way to do it."""

import gzip
import pickle
import random
import shutil
import time
from functools import partial
from itertools import combinations, product

import polars as pl
import pyoxigraph as ox

import kgpop
from benchmarks import pairwise
from benchmarks.inputs import TASKS, Inputs, read_ntriples
from benchmarks.measure import Rows, Setup, command_line, python
from kgpop.loaders.candidates import read_candidates
from kgpop.shapes.terms import TRIPLE

BASELINE_SECONDS = 25
_PAIRWISE = """
import json, pickle, time
from benchmarks import pairwise
model, start = pickle.load(open(argv[0], "rb")), time.perf_counter()
print(json.dumps([*getattr(pairwise, argv[1])(model, float(argv[2])), time.perf_counter() - start]))
"""
_SHEXER = """
from shexer.shaper import Shaper
shaper = Shaper(graph_file_input=argv[0], all_classes_mode=True)
shaper.shex_graph(string_output=True, output_format="Shacl")
"""
_PYSHACL = """
import pyshacl
print(pyshacl.validate(argv[0], shacl_graph=argv[1], data_graph_format="nt")[2].count("Focus Node:"))
"""
_RUDOF = """
import pyrudof
rudof = pyrudof.Rudof(pyrudof.RudofConfig())
rudof.read_data(argv[0])
rudof.read_shacl(argv[1])
rudof.validate_shacl()
"""
_BULK_LOAD = "import pyoxigraph as ox; ox.Store(argv[0]).bulk_load(path=argv[1])"


def solving(inputs: Inputs) -> Rows:
    """The paper's model: kgpop's `solve` step against its pairwise form on three solvers."""
    for name in TASKS:
        task = inputs.task(name)
        ours = command_line("populate", task.store, task.candidates, "--preset=paper", "--json")
        weights = kgpop.populate(task.store, task.candidates, preset="paper").decisions.filter(pl.col("weight") > 0)
        graph = read_ntriples(inputs.data / name / "kb.nt.gz").rows()
        model = pairwise.relation_model(graph, dict(zip(weights.select(TRIPLE).rows(), weights["weight"], strict=True)))
        (inputs.work / "model.pickle").write_bytes(pickle.dumps(model))
        row = {
            "task": name,
            "whole run": ours,
            "optimum": f"{ours.json['objective']:.3f}",
            "kgpop": f"{ours.json['seconds']['solve']:.2f} s",
        }
        for title, solver in (("CBC", "on_cbc"), ("HiGHS", "on_highs"), ("CP-SAT", "on_cp_sat")):
            run = python(
                _PAIRWISE,
                inputs.work / "model.pickle",
                solver,
                BASELINE_SECONDS,
                setup=Setup(limit=BASELINE_SECONDS + 10),
            )
            objective, proven, seconds = run.json if run.output else (None, False, 0)
            row[f"pairwise, {title}"] = (
                f"{seconds:.2f} s ({objective:.3f})" if proven else f"unproven at {BASELINE_SECONDS} s"
            )
        yield row


def mining(inputs: Inputs) -> Rows:
    """`mine` on dbpedia. The time of one query for each pair of roles is scaled up from a sample."""
    path = inputs.task("dbpedia").store
    for tool, setup in inputs.setups(path).items():
        yield {
            "tool": tool,
            "run": command_line("mine", inputs.work / "scratch", "-o", inputs.work / "s.ttl", setup=setup),
        }
    yield {"tool": "sheXer", "run": python(_SHEXER, inputs.dump("dbpedia"))}
    store, relations = ox.Store.read_only(str(path)), kgpop.mine(path).relations["relation"]
    pairs = list(combinations(product(relations, ("?e {} ?x{}", "?x{1} {0} ?e")), 2))
    start = time.perf_counter()
    for pair in random.Random(0).sample(pairs, 1000):
        sets = (f"{{ SELECT DISTINCT ?e {{ {pattern.format(name, n)} }} }}" for n, (name, pattern) in enumerate(pair))
        list(store.query(f"SELECT (COUNT(*) AS ?n) {{ {' '.join(sets)} }}"))
    yield {
        "tool": f"a query for each of {len(pairs):,} pairs",
        "run": f"{(time.perf_counter() - start) * len(pairs) / 1000:,.0f} s",
    }


def validating(inputs: Inputs) -> Rows:
    """The paper's clues for dbpedia's 20 largest relations, on all of its graph."""
    path, shapes, dump = inputs.task("dbpedia").store, inputs.work / "twenty.ttl", inputs.dump("dbpedia")
    kgpop.mine(path, relations=kgpop.mine(path).relations["relation"].head(20), preset="paper").save(shapes)
    for tool, graph in (("kgpop, on the store", path), ("kgpop, on the file", dump)):
        run = command_line("validate", graph, "--shapes", shapes, "--json")
        yield {"tool": tool, "run": run, "results": run.json["violations"]}
    yield {"tool": "pyrudof", "run": python(_RUDOF, dump, shapes, setup=Setup(limit=120))}
    run = python(_PYSHACL, dump, shapes)
    yield {"tool": "pySHACL", "run": run, "results": run.json}


def loading(inputs: Inputs) -> Rows:
    """`load` against a bare bulk_load of the clean dump."""
    lines = inputs.dump("dbpedia").read_bytes().splitlines(keepends=True)
    store, dump = inputs.work / "scratch", inputs.work / "dump.nt"
    for copies in (1, 5):
        row: dict[str, object] = {"triples": copies * len(lines)}
        copied = [line.replace(b"/resource/", b"/resource/%d" % n) for n in range(copies) for line in lines]
        for title in ("bulk_load", "kgpop", "kgpop, 1 bad line in 10,000"):
            if "bad" in title:
                copied[::10_000] = [line[:50] + b"\n" for line in copied[::10_000]]
            dump.write_bytes(b"".join(copied))
            run = partial(python, _BULK_LOAD) if title == "bulk_load" else partial(command_line, "load")
            row[title] = run(store, dump, setup=Setup(partial(shutil.rmtree, store, ignore_errors=True)))
        yield row


def reading(inputs: Inputs) -> Rows:
    """Reading candidates against a bare loop over pyoxigraph.parse; the median of three, in this process."""

    def timed(action: object, *arguments: object) -> str:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            action(*arguments)
            times.append(time.perf_counter() - start)
        return f"{sorted(times)[1]:.2f} s"

    def bare(path: object) -> None:
        with gzip.open(path) as stream:
            for _ in ox.parse(stream, ox.RdfFormat.TURTLE):
                pass

    for name in TASKS:
        path = inputs.task(name).candidates
        table = read_candidates(path).select(*TRIPLE, "source", "confidence")
        table.write_csv(inputs.work / "rows.tsv", separator="\t")
        table.write_ndjson(inputs.work / "rows.jsonl")
        files = {"RDF-star": path, "TSV": inputs.work / "rows.tsv", "JSON Lines": inputs.work / "rows.jsonl"}
        yield {
            "task": name,
            "bare loop": timed(bare, path),
            **{title: timed(read_candidates, file) for title, file in files.items()},
        }
