"""What verdicts and a memory are worth. The gold facts stand in for the curator."""

import shutil
import time
from collections.abc import Mapping

import numpy as np
import polars as pl

import kgpop
from benchmarks.inputs import ALL_TASKS, Inputs
from benchmarks.measure import Rows
from benchmarks.variants import Variants, comparable, split
from kgpop.confidence.model import ConfidenceModel
from kgpop.shapes.terms import TRIPLE

Models = Mapping[str | None, ConfidenceModel]
SEEDS = 8


def _is_right(triples: pl.DataFrame, variants: Variants) -> pl.Series:
    truth = variants.truth.with_columns(right=True)
    return comparable(triples).join(truth, on=TRIPLE, how="left", maintain_order="left")["right"].is_not_null()


def asking(inputs: Inputs, models: Models) -> Rows:
    """Two rounds of 50 questions, with the task left out. Only what has no verdict of its own is counted."""
    for task in ALL_TASKS:
        variants, outcomes = Variants(inputs, task), []
        with kgpop.Gate(inputs.task(task).store, model=models[task], prepare=False) as gate:
            first = gate.judge(variants.rows)
            for seed in range(SEEDS):
                result, labels = first, []
                for _ in range(2):
                    asked = result.questions(50, seed=seed)
                    labels.append(asked.with_columns(verdict=_is_right(asked, variants)))
                    result = gate.judge(variants.rows, labels=labels)
                right = _is_right(result.table.filter(pl.col("verdict").is_null(), decision="accepted"), variants)
                stated = result.review.precision
                outcomes.append(
                    (
                        right.sum(),
                        right.mean() or 0,
                        stated.get("low", 1),
                        stated.get("high", 0),
                        pl.concat(labels)["verdict"].sum(),
                    )
                )
        count, share, low, high, answered = np.array(outcomes).T
        yield {
            "task": task,
            "right facts": f"{count.mean():,.0f} ({count.min():,.0f} to {count.max():,.0f})",
            "and by verdict": round(answered.mean()),
            "precision": f"{share.mean():.0%} ({share.min():.0%} to {share.max():.0%})",
            "interval covers it": f"{((low <= share) & (share <= high)).sum()} of {SEEDS}",
            "its width": f"{(high - low).mean():.2f}",
        }


def labelled(inputs: Inputs, models: Models) -> Rows:
    """codex with its validation labels, and the task left out."""
    task, start = inputs.task("codex"), time.perf_counter()
    labels = inputs.data / "codex" / "labels.tsv.gz"
    result = kgpop.populate(task.store, task.candidates, labels=labels, model=models["codex"], dry_run=True)
    seconds, decisions = time.perf_counter() - start, result.decisions
    is_taken = (decisions["confidence"] >= 0.5) & decisions["clue"].is_null()
    accuracy = (is_taken == _is_right(decisions, Variants(inputs, "codex"))).mean()
    yield {"accuracy at 0.5": f"{accuracy:.1%}", "seconds": f"{seconds:.1f}"}


def days(inputs: Inputs, models: Models) -> Rows:
    """Each task written as one batch and as seven, with the task left out."""
    for task in ALL_TASKS:
        variants, row = Variants(inputs, task), {"task": task}
        for title, batches in (("one batch", [variants.rows]), ("seven", split(variants.rows, 7))):
            shutil.rmtree(store := inputs.work / "daily", ignore_errors=True)
            shutil.copytree(inputs.task(task).store, store)
            results = [kgpop.populate(store, batch, model=models[task]) for batch in batches]
            right = _is_right(pl.concat(one.decisions.filter(decision="accepted") for one in results), variants)
            row[title] = f"{right.sum():,}, {right.mean():.0%}"
        yield row
