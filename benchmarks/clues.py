"""Whether the clues spare right facts and catch wrong ones, in new triples and in the graph's own."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import kgpop
from benchmarks.inputs import ALL_TASKS, Inputs, forget, read_ntriples
from benchmarks.measure import Rows, Setup, command_line
from benchmarks.variants import store_of
from kgpop.shapes.terms import TRIPLE, document
from kgpop.shapes.vocabulary import FREEBASE, RDF, SH, XSD, is_bookkeeping

_BIRTH, _DEATH = FREEBASE["people.person.date_of_birth"], FREEBASE["people.deceased_person.date_of_death"]
_HEIGHT = FREEBASE["people.person.height_meters"]
_NUMBER = pl.col("object").str.extract('"(.*)"').cast(pl.Float64)
_PLANTED = 1_000


def trust(inputs: Inputs) -> Rows:
    """The gold facts that hard clues reject. They come all at once, so that clashes among them count too."""
    for name in ALL_TASKS:
        gold = read_ntriples(inputs.data / name / "gold.nt.gz").with_columns(confidence=0.5)
        offered = kgpop.populate(inputs.task(name).store, gold, dry_run=True, min_confidence=0).decisions
        yield {"task": name, "gold": len(offered), "rejected": f"{offered['clue'].is_not_null().mean():.2%}"}


def values(inputs: Inputs) -> Rows:
    """freebase with four fifths of its values. The rest are candidates at 0.95, as they are and spoiled."""
    folder = inputs.data / "freebase"
    every = read_ntriples(folder / "values.nt.gz").sort(TRIPLE)
    is_held_out = np.random.default_rng(0).random(len(every)) < 0.2
    kept, held_out = every.filter(~is_held_out), every.filter(is_held_out)
    lives = held_out.filter(pl.col("predicate").is_in([_BIRTH, _DEATH])).filter(pl.len().over("subject") == 2)
    measures = held_out.filter((pl.col("predicate") == _HEIGHT) | pl.col("object").str.ends_with(XSD.gYear))
    datatype = pl.col("object").str.extract(r'"(\^\^.*)')
    tenfold = (
        pl.when(predicate=_HEIGHT)
        .then((10 * _NUMBER).round(3).cast(str))
        .otherwise((10 * _NUMBER).cast(int).cast(str).str.zfill(4))
    )
    batches = {
        "as they are": held_out,
        "times ten": measures.with_columns(object='"' + tenfold + '"' + datatype),
        "negated": measures.with_columns(pl.col("object").str.replace('^"', '"-')),
        "birth and death swapped": lives.with_columns(pl.col("object").reverse().over("subject")),
    }
    with kgpop.Gate(store_of(pl.concat([read_ntriples(folder / "kb.nt.gz"), kept]))) as gate:
        for title, rows in batches.items():
            decisions = gate.judge(rows.with_columns(confidence=0.95)).decisions
            after = pl.concat([kept, decisions.filter(decision="accepted").select(TRIPLE)])
            yield {
                "candidates": f"{len(decisions):,} {title}",
                "break a hard clue": f"{decisions['clue'].is_not_null().mean():.2%}",
                "rejected": f"{(decisions['decision'] == 'rejected').mean():.1%}",
                "newly dead before birth": _dead_before_birth(after) - _dead_before_birth(kept),
            }


def _dead_before_birth(triples: pl.DataFrame) -> int:
    born, died = (triples.filter(predicate=name).select("subject", _NUMBER) for name in (_BIRTH, _DEATH))
    return born.join(died, on="subject").filter(pl.col("object") > pl.col("object_right"))["subject"].n_unique()


def audit(inputs: Inputs) -> Rows:
    """1,000 facts are replaced: half by their reverse, and half get a random entity as object."""
    for name in ("dbpedia", "freebase", "chinese", "codex"):
        graph, random = read_ntriples(inputs.data / name / "kb.nt.gz"), np.random.default_rng(0)
        factual = [relation for relation in graph["predicate"].unique() if not is_bookkeeping(relation)]
        facts = graph.filter(pl.col("predicate").is_in(factual), pl.col("object").str.starts_with("<"))
        chosen, entities = (
            facts.sample(_PLANTED, seed=0),
            pl.concat([facts["subject"], facts["object"]]).unique().sort(),
        )
        reversed_ = chosen.head(_PLANTED // 2).select(subject="object", predicate="predicate", object="subject")
        strange = chosen.tail(_PLANTED // 2).with_columns(
            object=entities.gather(random.integers(len(entities), size=_PLANTED // 2))
        )
        store = _store(
            inputs.work / "spoiled", pl.concat([graph.join(chosen, on=TRIPLE, how="anti"), reversed_, strange])
        )
        run = command_line(
            "audit",
            store,
            "--json",
            "--decisions",
            decisions := inputs.work / "audit.jsonl",
            setup=Setup(partial(forget, store)),
        )
        top = pl.read_ndjson(decisions, n_rows=_PLANTED, schema=dict.fromkeys(TRIPLE, pl.String))
        found = (len(top.join(errors, on=TRIPLE, how="semi")) for errors in (reversed_, strange))
        yield {
            "task": name,
            "facts": run.json["facts"],
            "in the top 1,000": "{} reversed, {} random".format(*found),
            "run": run,
        }


def _store(path: Path, triples: pl.DataFrame) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.with_suffix(".nt").write_text(document(triples), "utf-8")
    kgpop.load(path, path.with_suffix(".nt"))
    return path


def hand_written(inputs: Inputs) -> Rows:
    """A tenth of the candidates break sh:lessThan, and all but one break sh:maxCount."""
    for size in (1_000, 10_000):
        people = pl.DataFrame({"n": range(size)}).with_columns(subject=pl.format("<a:p{}>", "n"))
        parts = ((RDF.type, "<a:Person>"), ("<a:born>", f'"1950"^^{XSD.integer}'))
        graph = pl.concat(people.select("subject", predicate=pl.lit(p), object=pl.lit(o)) for p, o in parts)
        year = pl.when(pl.col("n") % 10 == 0).then(1940).otherwise(2000)
        cases = {
            "lessThan": (
                "<a:born>",
                "<a:died>",
                people.select(
                    "subject", predicate=pl.lit("<a:died>"), object=pl.format(f'"{{}}"^^{XSD.integer}', year)
                ),
            ),
            "maxCount": (
                "<a:knows>",
                "1",
                people.select(subject=pl.lit("<a:p0>"), predicate=pl.lit("<a:knows>"), object="subject"),
            ),
        }
        store, shapes, candidates = (
            _store(inputs.work / "people", graph),
            inputs.work / "own.ttl",
            inputs.work / "own.tsv",
        )
        for constraint, (path, value, rows) in cases.items():
            shapes.write_text(f"[] {SH.targetClass} <a:Person> ; {SH.path} {path} ; {SH[constraint]} {value} .")
            rows.with_columns(confidence=np.linspace(0.9, 0.99, size)).write_csv(candidates, separator="\t")
            run = command_line(
                "populate", store, candidates, "--shapes", shapes, "--dry-run", "--json", "--min-confidence", 0
            )
            yield {"constraint": constraint, "candidates": size, "accepted": run.json["accepted"], "run": run}
