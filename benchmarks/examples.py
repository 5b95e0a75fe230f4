"""The evidence and the truth of the new candidates of a task and of its variants."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

import kgpop
from benchmarks.inputs import Inputs
from benchmarks.variants import Variant, Variants, comparable, store_of
from kgpop.candidates.batch import Batch
from kgpop.confidence.estimate import Measurements
from kgpop.default import Default
from kgpop.evidence import Case
from kgpop.knowledge.context import Context
from kgpop.shapes.arrays import Floats, Mask
from kgpop.shapes.terms import TRIPLE
from kgpop.strategy import Assessment


@dataclass(frozen=True)
class Examples:
    variant: str
    columns: Floats
    """[candidate, evidence]"""
    right: Mask
    best: Floats


class _Caught(Exception):
    pass


@dataclass(frozen=True)
class _Catcher(Default):
    cases: list[Case] = field(default_factory=list)

    def assess(self, batch: Batch, context: Context, *others: object) -> Assessment:
        self.cases.append(Case(batch, context))
        raise _Caught


def cases_of(gate: kgpop.Gate, variant: Variant, variants: Variants) -> Iterator[tuple[Case, Mask]]:
    """Each batch as the evidence sees it, and which of its candidates are right."""
    gate.strategy = catcher = _Catcher()
    for batch in variant.batches:
        try:
            gate.judge(batch, **variant.options)
        except _Caught:
            case = catcher.cases.pop()
            found = comparable(case.batch.values).join(
                variants.truth.with_columns(right=True), on=TRIPLE, how="left", maintain_order="left"
            )
            yield case, found["right"].is_not_null().to_numpy()


def examples_of(inputs: Inputs, task: str) -> list[Examples]:
    """They are kept in the work folder, so remove them there once the evidence has changed."""
    path = inputs.work / f"{task}-examples.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps(list(_measured(Variants(inputs, task)))))
    return pickle.loads(path.read_bytes())


def _measured(variants: Variants) -> Iterator[Examples]:
    for graph, for_graph in variants.by_graph():
        with kgpop.Gate(store_of(graph), prepare=False) as gate:
            for variant in for_graph:
                parts = []
                for case, right in cases_of(gate, variant, variants):
                    is_open = ~case.known & ~case.forbidden
                    parts.append((Measurements.of(case).columns.T[is_open], right[is_open], case.best[is_open]))
                yield Examples(variant.name, *map(np.concatenate, zip(*parts, strict=True)))
