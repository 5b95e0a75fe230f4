"""Large inputs, beside the first release."""

import shutil
import sys
import time
from functools import partial
from itertools import islice, product
from pathlib import Path

import numpy as np
import polars as pl
import pyoxigraph as ox

import kgpop
from benchmarks.inputs import ALL_TASKS, EXAMPLES, FIRST_RELEASE, Inputs, write_candidates
from benchmarks.measure import Rows, Setup, command_line, measure_once, refusable
from kgpop.shapes.terms import TRIPLE, document
from kgpop.shapes.vocabulary import ITSRDF


def task_times(inputs: Inputs) -> Rows:
    """A dry run of each task that writes its decisions: on a store that is new, and on one that has its statistics."""
    scratch = inputs.work / "scratch"
    for name in ALL_TASKS:
        task, setups = inputs.task(name), inputs.setups(inputs.task(name).store)
        run = partial(command_line, "populate", scratch, task.candidates, "--dry-run", "--decisions", f"{scratch}.tsv")
        first, again = run(setup=setups["kgpop"]), run()
        earlier = refusable(partial(run, setup=setups[FIRST_RELEASE]))
        yield {
            "task": name,
            "new": first,
            "its CPU": f"{first.cpu_seconds:.1f} s",
            "again": again,
            FIRST_RELEASE: earlier,
        }


def many_candidates(inputs: Inputs) -> Rows:
    """The chinese task copied around shared hubs, from the file to a store that has not been mined."""
    for copies in (2, 15, 71):
        task, setups = inputs.copied("chinese", copies), inputs.setups(inputs.copied("chinese", copies).store)
        run = partial(command_line, "populate", inputs.work / "scratch", task.candidates, "--json")
        ours = run(setup=setups["kgpop"])
        yield {
            "candidates": ours.json["candidates"],
            "kgpop": ours,
            "its steps, s": " ".join(f"{step} {seconds:.0f}" for step, seconds in ours.json["seconds"].items()),
            "its ledger": f"{(inputs.work / 'scratch/kgpop-ledger.sqlite').stat().st_size / 1e6:.0f} MB",
            FIRST_RELEASE: run(setup=setups[FIRST_RELEASE]) if copies < 50 else "",
        }


def large_graph(inputs: Inputs) -> Rows:
    """A generated store of 20 million triples and 2,000 relations, and batches of 100 candidates."""
    task, scratch = inputs.generated(20_000_000, 2_000), inputs.work / "scratch"
    setups = inputs.setups(task.store)
    mine = partial(command_line, "mine", scratch, "-o", inputs.work / "shapes.ttl")
    yield {"command": "mine", **{name: mine(setup=setup) for name, setup in setups.items()}}
    yield {
        "command": "first populate",
        "kgpop": command_line("populate", scratch, task.candidates, setup=setups["kgpop"]),
    }
    batch, random = inputs.work / "batch.tsv", np.random.default_rng(0)

    def next_batch(by_name: bool) -> None:
        """Facts of the graph's relations about other subjects."""
        facts = [quad.triple for n in random.integers(2_000, size=100) for quad in _first_fact(scratch, n)]
        rows = [(f"{one.subject.value[:-1]}7", one.predicate.value, one.object.value) for one in facts]
        table = pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")
        table = table.select(pl.all().str.split("/").list.last()) if by_name else table
        table.with_columns(confidence=random.uniform(0.5, 1, len(rows))).write_csv(batch, separator="\t")

    later = partial(command_line, "populate", scratch, batch, "--json")
    yield {
        "command": "a later one",
        "kgpop": (run := later(setup=Setup(partial(next_batch, by_name=False)))),
        "written": run.json["written"],
    }
    next_batch(by_name=True)
    yield {
        "command": "the first by name",
        "kgpop": measure_once(sys.executable, "-m", "kgpop", "populate", scratch, batch),
    }
    yield {
        "command": "a later one by name",
        "kgpop": (run := later(setup=Setup(partial(next_batch, by_name=True)))),
        "written": run.json["written"],
    }
    yield {"command": "--help", "kgpop": command_line("--help")}


def _first_fact(store: Path, relation: int) -> list[ox.Quad]:
    pattern = None, ox.NamedNode(f"http://example.org/relation/r{relation}"), None, ox.DefaultGraph()
    return list(islice(ox.Store.read_only(str(store)).quads_for_pattern(*pattern), 1))


def growth(inputs: Inputs) -> Rows:
    """Ten times the links of a pair of mentions, and ten times the relations, each with 120 facts and 5 candidates."""
    example = inputs.store("example", EXAMPLES / "graph.ttl")
    cases = {f"{n:,} links": (example, _linked_pair(inputs, n)) for n in (300, 3_000)}
    cases |= {f"{n:,} relations": _many_relations(inputs, n) for n in (400, 4_000)}
    for title, (store, candidates) in cases.items():
        run = partial(command_line, "populate", inputs.work / "scratch", candidates, "--dry-run")
        yield {"input": title, **{name: run(setup=setup) for name, setup in inputs.setups(store).items()}}


def _linked_pair(inputs: Inputs, links: int) -> Path:
    rows = [("<urn:m:0>", "<http://example.org/birthPlace>", "<urn:m:1>", 0.95)]
    for end, n in product(range(2), range(links)):
        rows.append((f"<urn:m:{end}>", ITSRDF.taIdentRef, f"<urn:e:{end}:{n}>", 0.001 if n else 0.9))
    table = pl.DataFrame(rows, [*TRIPLE, "confidence"], orient="row").with_columns(source=pl.lit("<urn:s>"))
    return write_candidates(inputs.work / f"links-{links}.ttl", table)


def _many_relations(inputs: Inputs, relations: int) -> tuple[Path, Path]:
    random, relation = np.random.default_rng(0), np.repeat(np.arange(relations), 125)
    classes, members = (
        random.integers(20, size=(2, relations)),
        random.integers(relations // 2, size=(2, len(relation))),
    )
    ends = pl.DataFrame(
        {"c": classes[0, relation], "m": members[0], "d": classes[1, relation], "n": members[1], "r": relation}
    )
    facts = ends.select(
        subject=pl.format("<urn:e:{}:{}>", "c", "m"),
        predicate=pl.format("<urn:r:{}>", "r"),
        object=pl.format("<urn:e:{}:{}>", "d", "n"),
    )
    is_candidate, dump = np.arange(len(facts)) % 25 == 0, inputs.work / "relations.nt"
    dump.write_text(document(facts.filter(~is_candidate)))
    scored = facts.filter(is_candidate).with_columns(confidence=random.random(is_candidate.sum()), source="subject")
    return inputs.store(f"relations-{relations}", dump), write_candidates(
        inputs.work / f"relations-{relations}.ttl", scored
    )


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
