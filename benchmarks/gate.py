"""An open gate, and candidates that come as names."""

import time
from functools import partial

import numpy as np

import kgpop
from benchmarks.inputs import Inputs, forget, read_ntriples
from benchmarks.measure import Rows, Setup, command_line
from kgpop.loaders.candidates import read_candidates
from kgpop.loaders.decisions import read_decisions
from kgpop.shapes.literals import by_value
from kgpop.shapes.terms import TRIPLE, local_name
from tests import servers


def _latencies(graph: object, candidates: object) -> dict[str, object]:
    statements = read_candidates(candidates).select(TRIPLE)
    by_iri = statements.sample(300, with_replacement=len(statements) < 300, seed=0).rows()
    by_name = [tuple(local_name(term).replace("_", " ") for term in triple) for triple in by_iri]
    start = time.perf_counter()
    with kgpop.Gate(graph) as gate:
        row = {"opens in": f"{time.perf_counter() - start:.1f} s"}
        for title, triples in (("by IRI", by_iri), ("by name", by_name)):
            ends = [time.perf_counter()]
            for triple in triples:
                assert len(gate.judge([(*triple, 0.9)]).decisions)
                ends.append(time.perf_counter())
            row[title] = "{:.0f} ms, {:.0f} ms".format(*np.percentile(np.diff(ends), [50, 99]) * 1000)
    return row


def one_candidate(inputs: Inputs) -> Rows:
    """300 calls of `judge` with one candidate each: the median and the 99th percentile."""
    task, large = inputs.task("dbpedia"), inputs.generated(20_000_000, 2_000)
    yield {"graph": "dbpedia", **_latencies(task.store, task.candidates)}
    with servers.oxigraph("--location", task.store) as url:
        yield {"graph": "dbpedia on Oxigraph's server", **_latencies(url, task.candidates)}
    yield {"graph": "20 million triples", **_latencies(large.store, large.candidates)}


def names(inputs: Inputs) -> Rows:
    """Two language models' raw answers, and the gold facts that their names and values lead to."""
    folder, decisions = inputs.data / "llm-webnlg", inputs.work / "names.jsonl"
    store = inputs.store(folder.name, folder / "kb.nt.gz")
    run = command_line(
        "populate",
        store,
        folder / "candidates.jsonl.gz",
        "--dry-run",
        "--json",
        "--decisions",
        decisions,
        setup=Setup(partial(forget, store)),
    )
    gold, decided = (
        rows.with_columns(by_value(rows["object"]))
        for rows in (read_ntriples(folder / "gold.nt.gz"), read_decisions(decisions))
    )
    reached = len(gold.join(decided, on=TRIPLE, how="semi"))
    yield {"run": run, "gold": len(gold), "among the decisions": reached, **run.json["failed"]}
