"""Write a run, unless the graph has changed under its decisions."""

from collections.abc import Callable
from contextlib import suppress

import polars as pl

from kgpop.errors import StoreError
from kgpop.interrupts import commit_begins
from kgpop.sparql.graph import Graph
from kgpop.sparql.lookups import held
from kgpop.sparql.runs.claims import claims_in_view, claims_of, reifier_quads, standing_claims
from kgpop.sparql.runs.plan import Change, Plan
from kgpop.sparql.runs.records import Run, end_quads, list_runs
from kgpop.sparql.runs.retracting import retract, retractions
from kgpop.sparql.runs.undoing import undo_run
from kgpop.sparql.runs.updates import CLAIMS_AT_ONCE, add_and_claim, claim_again, send

Check = Callable[[], bool]
"""Whether the new triples still agree with the rest of the graph, be they in it by now or not."""


class Overtaken(StoreError):
    """Someone changed the graph in a way that bears on the decisions. Nothing of the run is in it."""


class _NotShown(StoreError):
    pass


def write_run(
    graph: Graph, change: Change, agrees: Check, progress: Callable[[int], None], announce: Callable[[Run], None]
) -> Plan | None:
    """The run that was recorded, or None if the change needed none. It is announced before any of it is written."""
    if (plan := Plan.of(graph, change)) is None:
        return None
    with graph.locked():
        if not graph.is_exclusive:
            if graph.catch_up(thorough=True) or not (_is_as_decided(graph, change) and agrees()):
                raise Overtaken(f"{graph.name} changed between the decision and the write")
            if (plan := Plan.of(graph, change)) is None:
                return None
        announce(plan.run)
        if graph.write_batch:
            _write_in_steps(graph, plan, agrees, progress)
        else:
            quads = plan.all_quads()
            commit_begins(f"run {plan.run.id} was written")
            if len(plan.retracted):  # a kill from here on leaves an interrupted run
                graph.insert(plan.opening_quads())
                retract(graph, plan.run, plan.retracted)
            graph.insert(quads)
    return plan


def _is_as_decided(graph: Graph, change: Change) -> bool:
    is_claimed = claims_in_view(graph, change.restated)["key"].n_unique() == len(change.restated)
    return is_claimed and not held(graph, change.new).any()


def _write_in_steps(graph: Graph, plan: Plan, agrees: Check, progress: Callable[[int], None]) -> None:
    """Whatever an interruption leaves behind is on record, and the run gets its end last."""
    run = plan.run
    interrupted = f"Run {run.id} is interrupted: repeat the command, or undo the run"
    try:
        try:
            send(graph, graph.insert, plan.opening_quads())
            retract(graph, run, plan.retracted)
            for n, facts in enumerate(plan.new.iter_slices(CLAIMS_AT_ONCE)):
                _record(graph, run, facts, add_and_claim)
                if not n:  # an update that goes astray shows at once
                    _read_back(graph, run, facts)
                progress(n * CLAIMS_AT_ONCE + len(facts))
            _read_back(graph, run, plan.new.slice(CLAIMS_AT_ONCE))
            for facts in plan.restated.iter_slices(CLAIMS_AT_ONCE):
                _record(graph, run, facts, claim_again)
            if not agrees():
                raise Overtaken(f"another client added a conflicting triple to {graph.name}")
        except (Overtaken, _NotShown):
            undo_run(graph, run)
            raise
        commit_begins(f"run {run.id} was written")
        graph.insert(end_quads(run, plan.remainder))
        if not any(other.id == run.id and other.complete for other in list_runs(graph)):
            raise StoreError(f"{graph.name} took the update but does not show the run's end")
    except (Overtaken, _NotShown):
        raise
    except StoreError as error:
        raise StoreError(f"{error}. {'Nothing was written' if _drop_if_empty(graph, run) else interrupted}") from None
    except KeyboardInterrupt:
        raise KeyboardInterrupt(interrupted) from None


def _record(graph: Graph, run: Run, facts: pl.DataFrame, claim: Callable[[Run, pl.DataFrame], str]) -> None:
    send(graph, graph.insert, reifier_quads(run, facts))
    send(graph, lambda part: graph.update(claim(run, part)), facts)


def _read_back(graph: Graph, run: Run, facts: pl.DataFrame) -> None:
    if not held(graph, facts).all():
        raise _NotShown(
            f"{graph.name} took the triples but does not show them, so the run was taken back;"
            " check --update-url, or give --write-graph if its default graph only shows the named ones"
        )
    if len(standing_claims(graph, facts["reifier"]).filter(run=run.iri)) < len(facts):
        raise Overtaken(f"another client added one of the triples to {graph.name} first")


def _drop_if_empty(graph: Graph, run: Run) -> bool:
    with suppress(StoreError):
        if claims_of(graph, run)[0].is_empty() and run.iri not in retractions(graph)["run"]:
            graph.drop(run.iri)
            return True
    return False
