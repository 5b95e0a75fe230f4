"""python -m benchmarks.confidence DATA: refit the shipped model, and measure it with each task left out of the fit."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import expit

import kgpop
from benchmarks.curating import asking, days, labelled
from benchmarks.examples import cases_of, examples_of
from benchmarks.fit import fit_models
from benchmarks.inputs import ALL_TASKS, TASKS, Inputs
from benchmarks.measure import Rows, print_table
from benchmarks.variants import NEW_ENTITIES, Variant, Variants, comparable, split, statements_of
from kgpop.confidence.model import SHIPPED, ConfidenceModel
from kgpop.evidence import evidence_kinds
from kgpop.settings import MIN_CONFIDENCE
from kgpop.shapes.arrays import greatest, total
from kgpop.shapes.terms import TRIPLE

Models = dict[str | None, ConfidenceModel]


def _cell(triples: pl.DataFrame, variants: Variants) -> str:
    """Right facts and precision."""
    right = len(comparable(triples).join(variants.truth, on=TRIPLE, how="semi"))
    return f"{right:,}, {right / len(triples):.0%}" if len(triples) else "none"


def _accepted(result: kgpop.Population) -> pl.DataFrame:
    return result.decisions.filter(decision="accepted")


def _judged(variants: Variants, candidates: object, gate: kgpop.Gate, **options: Any) -> str:
    return _cell(_accepted(gate.judge(candidates, **options)), variants)


def _both(inputs: Inputs, models: Models, task: str, cell: Callable[[kgpop.Gate], object], **options: Any) -> dict:
    cells = {}
    for title, model in (("left out", models[task]), ("shipped", models[None])):
        with kgpop.Gate(inputs.task(task).store, model=model, prepare=False, **options) as gate:
            cells[title] = cell(gate)
    return cells


def tasks(inputs: Inputs, models: Models) -> Rows:
    """Right facts and precision, beside the extractor's score at 0.8 and beside two votes or more."""
    for task in ALL_TASKS:
        variants = Variants(inputs, task)
        row = {"task": task, **_both(inputs, models, task, partial(_judged, variants, inputs.task(task).candidates))}
        with kgpop.Gate(inputs.task(task).store, prepare=False) as gate:
            case, _ = next(cases_of(gate, Variant(task, [variants.rows]), variants))
        said, size = case.testimony, len(case.triples)
        rules = {
            "score": greatest(said.candidate, said.score * said.scored) >= MIN_CONFIDENCE,
            "votes": total(said.candidate, said.score >= 0.5, size) >= 2,
            "everything": np.ones(size, dtype=bool),
        }
        yield row | {
            name: _cell(case.batch.values.filter(rule & ~case.known), variants) for name, rule in rules.items()
        }


def rankings(inputs: Inputs, models: Models) -> Rows:
    """Peak F1, with no threshold."""
    for task in TASKS:

        def peak(gate: kgpop.Gate, task: str = task) -> str:
            decisions = gate.judge(inputs.task(task).candidates, min_confidence=0).decisions
            return f"{100 * kgpop.evaluate(decisions, inputs.data / task / 'gold.nt.gz').scores[0].peak_f1:.1f}"

        yield {"task": task, **_both(inputs, models, task, peak)}


def variants(inputs: Inputs, models: Models) -> Rows:
    """Right facts and precision at the threshold, before the solver, with the task left out."""
    rows: dict[str, dict[str, object]] = {}
    for task in ALL_TASKS:
        weights = [models[task].weights[kind.name] for kind in evidence_kinds()]
        for one in examples_of(inputs, task):
            right = one.right[expit(one.columns @ weights) >= MIN_CONFIDENCE]
            row = rows.setdefault(one.variant, {"variant": one.variant})
            row[task] = f"{right.sum():,}, {right.mean():.0%}" if len(right) else "none"
    yield from rows.values()


def steadiness(inputs: Inputs, models: Models) -> Rows:
    """The task's own accepted candidates when others are added, and when it comes in parts."""
    for task, other in zip(ALL_TASKS, np.roll(ALL_TASKS, 1), strict=True):
        variants = Variants(inputs, task)
        foreign = statements_of(inputs.task(other).candidates)
        additions = {
            "alone": variants.rows.clear(),
            "3,000 unrelated": variants.unrelated(3_000),
            "another task's": foreign.with_columns(
                pl.col("source") + "'", extractor=pl.lit(variants.rows["extractor"][0], pl.String)
            ),
            "1,500 known": variants.known(1_500),
        }
        with kgpop.Gate(inputs.task(task).store, model=models[task]) as gate:
            own, row = gate.judge(variants.rows).decisions, {"task": task}
            for title, rows in additions.items():
                accepted = _accepted(gate.judge(pl.concat([variants.rows, rows], how="diagonal_relaxed")))
                row[title] = _cell(accepted.join(own, on=TRIPLE, how="semi"), variants)
            for parts in (10, 100):
                accepted = pl.concat(_accepted(gate.judge(part)) for part in split(variants.rows, parts))
                row[f"in {parts} batches"] = _cell(accepted.unique(TRIPLE), variants)
        yield row


def other_inputs(inputs: Inputs, models: Models) -> Rows:
    """Right facts and precision with random scores, mentions and kgpop's own extractor."""
    of_task = {task: Variants(inputs, task) for task in ("llm-webnlg", "dbpedia")}
    random = of_task["llm-webnlg"].randomly_scored(of_task["llm-webnlg"].rows)
    for task, title, candidates, options in (
        ("llm-webnlg", "random scores", random, {}),
        ("llm-webnlg", "random scores, new entities", random, {"new_entities": NEW_ENTITIES}),
        ("dbpedia", "mentions", inputs.data / "dbpedia" / "mentions.ttl.gz", {}),
        ("dbpedia", "extracted", inputs.extracted("dbpedia"), {}),
    ):
        judged = partial(_judged, of_task[task], candidates, **options)
        yield {"task": task, "input": title, **_both(inputs, models, task, judged)}


def verifying(inputs: Inputs, models: Models) -> Rows:
    """llm-webnlg with --verify, and the most right facts that its ranking holds at some precisions."""
    task, variants = "llm-webnlg", Variants(inputs, "llm-webnlg")

    def judged(gate: kgpop.Gate) -> str:
        start, decisions = time.perf_counter(), gate.judge(inputs.task(task).candidates).decisions
        seconds, new = (
            time.perf_counter() - start,
            decisions.filter(pl.col("decision") != "known", pl.col("clue").is_null()),
        )
        ranked = comparable(new.sort("confidence", descending=True, maintain_order=True))
        right = ranked.join(variants.truth.with_columns(right=1), on=TRIPLE, how="left", maintain_order="left")["right"]
        right = right.fill_null(0).cum_sum().to_numpy()
        most = (f"{right[right >= share * np.arange(1, len(right) + 1)].max()} at {share:.0%}" for share in (0.85, 0.9))
        return f"{_cell(decisions.filter(decision='accepted'), variants)}; {'; '.join(most)}; {seconds:.0f} s"

    for verify in (False, True):
        yield {"verify": verify, **_both(inputs, models, task, judged, verify=verify)}


SECTIONS = {
    one.__name__.replace("_", "-"): one
    for one in (tasks, rankings, variants, steadiness, other_inputs, verifying, asking, labelled, days)
}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--work", type=click.Path(file_okay=False, path_type=Path), help="Keep the stores and examples here.")
def main(data: Path, sections: tuple[str, ...], work: Path | None) -> None:
    """Refit the shipped model, then print the named sections, or all. DATA holds the tasks."""
    with tempfile.TemporaryDirectory() as temporary:
        inputs = Inputs(data, work or Path(temporary))
        inputs.work.mkdir(parents=True, exist_ok=True)
        models = fit_models(inputs)
        models[None].save(SHIPPED.resolve())
        for task in ALL_TASKS:
            models[task].save(inputs.work / f"without-{task}.json")
        for name in sections or SECTIONS:
            print_table(name, SECTIONS[name].__doc__, SECTIONS[name](inputs, models))


if __name__ == "__main__":
    main()
