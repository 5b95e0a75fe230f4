"""`populate`: one batch through a gate."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Unpack

from kgpop.confidence.model import ModelInput
from kgpop.connection import GraphInput
from kgpop.decisions.population import Population
from kgpop.files import FilePath
from kgpop.gate import Gate
from kgpop.interrupts import finishing
from kgpop.loaders.candidates import CandidateInput
from kgpop.loaders.shapes import ShapesInput
from kgpop.presets import Preset
from kgpop.request import Options


def populate(
    graph: GraphInput,
    candidates: CandidateInput,
    *,
    shapes: ShapesInput | None = None,
    ledger: FilePath | None = None,
    only_shapes: bool = False,
    preset: Preset = "default",
    model: ModelInput | None = None,
    verify: bool | FilePath = False,
    executor: Executor | None = None,
    dry_run: bool = False,
    write: bool = False,
    **options: Unpack[Options],
) -> Population:
    """Decide on every candidate, and write the accepted ones to the graph.

    `dry_run` writes nothing, and neither does the paper's preset unless `write` is set. The other arguments
    are those of a `Gate` and of its `judge`.
    """
    with (
        finishing(),
        Gate(
            graph,
            shapes,
            ledger=ledger,
            only_shapes=only_shapes,
            preset=preset,
            model=model,
            verify=verify,
            executor=executor,
            prepare=False,
        ) as gate,
    ):
        return pass_through(gate, candidates, dry_run=dry_run, write=write, **options)


def pass_through(
    gate: Gate, candidates: CandidateInput, *, dry_run: bool = False, write: bool = False, **options: Unpack[Options]
) -> Population:
    caution = gate.strategy.caution
    if not dry_run and (write or not caution):
        return gate.populate(candidates, **options)
    result = gate.judge(candidates, **options)
    return replace(result, notes=[*result.notes, caution]) if caution and not dry_run else result
