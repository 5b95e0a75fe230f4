"""The gate between candidate triples and one graph."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import Self, Unpack

from kgpop.auditing.audit import Audit
from kgpop.candidates.batch import Batch
from kgpop.candidates.names import Names
from kgpop.candidates.proposals import Proposals
from kgpop.candidates.resolver import Resolver
from kgpop.candidates.verdicts import Labels, Verdicts
from kgpop.confidence.model import ModelInput
from kgpop.connection import Connection, GraphInput, has_triples, require_triples
from kgpop.decisions.change import change_for, still_agrees
from kgpop.decisions.descriptions import allowed_descriptions
from kgpop.decisions.judgement import Judgement
from kgpop.decisions.population import Population
from kgpop.decisions.review import Review
from kgpop.decisions.table import DecisionTable
from kgpop.errors import InputError, StoreError
from kgpop.files import FilePath
from kgpop.interrupts import finishing
from kgpop.knowledge.context import Context
from kgpop.knowledge.keeper import Knowledge
from kgpop.loaders.candidates import CandidateInput, are_large_files
from kgpop.loaders.shapes import ShapesInput, read_shapes
from kgpop.memory.explanation import Explanation
from kgpop.memory.ledger import Ledger
from kgpop.memory.recall import Memory, fact_of
from kgpop.presets import Preset, strategy_for
from kgpop.request import Options, Request
from kgpop.selection.best_set import Solve
from kgpop.selection.problem import Problem, Solution
from kgpop.selection.solver import Solver
from kgpop.shapes.columns import strings
from kgpop.shapes.document import Shapes
from kgpop.shapes.literals import canonical
from kgpop.shapes.roles import Fact
from kgpop.shapes.spilling import end_step
from kgpop.shapes.vocabulary import KGP
from kgpop.sparql.runs.records import list_runs
from kgpop.sparql.runs.writing import Overtaken, write_run
from kgpop.strategy import Strategy

ATTEMPTS = 4
_PROVEN_GAP = 1e-3


class Gate:
    """Opened once, it keeps the graph's statistics, clues and names for any number of batches.

    `shapes` add to the mined clues, or with `only_shapes` replace them. `model` is a saved one, and `verify` is true
    or names an entailment model. A store on disk has a `ledger` of its own. The heavy steps go to `executor`.
    Without `prepare`, the graph is studied only as far as each batch needs.
    """

    def __init__(
        self,
        graph: GraphInput,
        shapes: ShapesInput | None = None,
        ledger: FilePath | None = None,
        *,
        only_shapes: bool = False,
        preset: Preset = "default",
        model: ModelInput | None = None,
        verify: bool | FilePath = False,
        executor: Executor | None = None,
        prepare: bool = True,
    ) -> None:
        if only_shapes and shapes is None:
            raise InputError("--only-shapes needs --shapes")
        self.connection, self.strategy = Connection.to(graph), strategy_for(preset, model, verify)
        self.graph = self.connection.open(executor)
        self._shapes = Shapes() if shapes is None else read_shapes(shapes)
        self._only_shapes = shapes is not None and (only_shapes or self.strategy.only_shapes)
        self.ledger = Ledger(path) if (path := self.connection.ledger_path(ledger)) else None
        self._solver, self._busy = Solver(0, executor), RLock()
        self._forget()
        if prepare:
            self._knowledge.survey()
            self._names.prepare()
            self.strategy.prepare(self._knowledge)

    def judge(self, candidates: CandidateInput, **options: Unpack[Options]) -> Population:
        """Decide on every candidate. Nothing is written."""
        reading = self._reading(candidates, options)
        with self._busy:
            self.catch_up()
            with self._counting(reading) as request:
                return self._judge(request)[0]

    def populate(self, candidates: CandidateInput, **options: Unpack[Options]) -> Population:
        """Decide on every candidate, and write the accepted ones as one run."""
        self.connection.require_writable()
        reading = self._reading(candidates, options)
        with self._busy, finishing(), ExitStack() as held:
            self.catch_up()
            held.enter_context(self.graph.writable())
            if not self.graph.is_exclusive and self._runs != self._run_ids():
                self.refresh()
            request, cause = held.enter_context(self._counting(reading)), None
            for _ in range(ATTEMPTS):
                try:
                    result, judgement, labels = self._judge(request)
                    return self._write(request, _as_retry(result, cause) if cause else result, judgement, labels)
                except Overtaken as error:
                    # Other runs have to wait from here on, or a busy graph could starve this one.
                    cause = str(error)
                    held.enter_context(self.graph.locked())
                    self.refresh()
        raise StoreError(f"{cause}, in each of {ATTEMPTS} attempts, so nothing was written")

    def audit(self) -> Audit:
        """Judge each of the graph's own facts as if the graph did not hold it. Nothing is changed."""
        with self._busy:
            self.catch_up()
            require_triples(self.graph)
            return Audit.of(self.graph, self.connection, self._knowledge, self._shapes, self.strategy.mine)

    def explain(self, subject: object, predicate: object, value: object) -> Explanation:
        """What stands behind a triple, or why it was left out. Its terms are read as a candidate's."""
        with self._busy:
            (row,) = self.judge([(subject, predicate, value, 1.0)], strict=True, min_confidence=0).table.to_dicts()
            if row.get("failure"):
                hint = "; give the IRI of one that the graph does not have" * (row["failure"] == "names")
                raise InputError(f"{subject} {predicate} {value}: {row['reason']}{hint}")
            triple = Fact(row["subject"], row["predicate"], canonical(strings([row["object"]]))[0])
            return Explanation.of(triple, self.graph, self._memory, row["clue"] and row["reason"])

    def mark(self, triple: tuple[str, str, str], is_right: bool | None, sampling: float | None = None) -> None:
        """Put a verdict on a triple of the decisions into the ledger at once. None withdraws it."""
        if not self.ledger:
            raise InputError("a verdict needs a ledger to be kept in; give --ledger")
        with self._busy:
            self.catch_up()
            self._memory.mark(fact_of(triple), is_right, sampling)

    def last_batch(self) -> list[dict[str, object]]:
        """The statements of the ledger's latest batch, as candidates."""
        with self._busy:
            self.catch_up()
            return self._memory.last_batch()

    def refresh(self) -> None:
        """Study the graph anew. Call this after others have changed an endpoint or a `pyoxigraph.Store`."""
        with self._busy:
            self.graph.catch_up(thorough=True)
            self._forget()

    def catch_up(self) -> None:
        """Refresh if the graph shows at a glance that others have changed it. Each call does this first."""
        with self._busy:
            if self.graph.catch_up():
                self._forget()
            self._memory.catch_up()

    def close(self) -> None:
        self._solver.close()
        self.graph.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _forget(self) -> None:
        self._is_empty, self._runs = not has_triples(self.graph), self._run_ids()
        self._knowledge = Knowledge(self.graph, self._shapes, only_shapes=self._only_shapes)
        self._names = Names(self.graph)
        self._memory = Memory(self.ledger, self._runs, self.strategy.learner)
        self._memory.catch_up()

    def _run_ids(self) -> set[str]:
        return {run.id for run in list_runs(self.graph)}

    def _reading(self, candidates: CandidateInput, options: Options) -> Request | Callable[[], Request]:
        """Large files are read later, while the graph is counted. A pipe must not keep the gate or a store locked."""
        read = partial(Request.read, candidates, self.graph.workers, **options)
        return read if self.strategy.surveys_whole_graph and are_large_files(candidates) else read()

    @contextmanager
    def _counting(self, request: Request | Callable[[], Request]) -> Iterator[Request]:
        """Reading and resolving keep only one core busy, so the graph is counted meanwhile."""
        counts, patiently = self._knowledge.counts, self.graph.is_exclusive
        try:
            if not isinstance(request, Request):
                counts.start()
                request = request()
            self._names.expect(request.statements["subject"])
            if self.strategy.surveys_whole_graph and len(request.statements):
                counts.start()
            yield request
        except KeyboardInterrupt:
            patiently = False
            raise
        finally:
            counts.stop(patiently=patiently)

    def _judge(self, request: Request) -> tuple[Population, Judgement, Labels]:
        timed, solve = request.timed, partial(self._solve, request)
        self._solver.restart(request.time_limit)
        self._solver.expect(len(request.statements))
        resolver = Resolver(self.graph, self._names, request.new_entity_base, request.mapping)
        batch, context, strategy, labels, unmatched = self._batch(request, resolver, solve)
        with timed("score"):
            end_step(len(batch))
            verdicts = Verdicts.match(labels, batch, self._memory.said)
            described = allowed_descriptions(resolver.descriptions, batch, context)
            judgement = Judgement.of(
                strategy,
                context,
                batch,
                described,
                verdicts,
                request.min_confidence,
                solve,
                request.time_limit,
                request.retract,
            )
            end_step(len(batch))
            table, change, review = DecisionTable(judgement), change_for(judgement), Review.of(judgement, solve)
        result = Population(
            objective=judgement.selection.objective,
            bound=judgement.selection.bound,
            min_confidence=judgement.field.min_confidence,
            seconds=dict(timed.seconds),
            notes=request.notes + self._notes(judgement) + review.notes,
            review=review,
            effects=judgement.field.assessment.effects,
            inputs=request.inputs,
            unused_labels=verdicts.unused,
            unmatched_relations=unmatched,
            model=judgement.field.assessment.model,
            decided=table,
            change=change,
            connection=self.connection,
        )
        return result, judgement, labels

    def _batch(
        self, request: Request, resolver: Resolver, solve: Solve
    ) -> tuple[Batch, Context, Strategy, Labels, list[dict[str, object]]]:
        """With the commonest relation names that match nothing."""
        timed, memory, knowledge = request.timed, self._memory, self._knowledge
        with timed("mine"):
            census = knowledge.counts.census(len(request.statements) * self.strategy.surveys_whole_graph)
            end_step(len(request.statements))
        with timed("read"):
            proposals = Proposals.split(resolver.resolve(request.statements, census))
            unmatched, labels = resolver.predicates.commonest_unmatched(), Labels.resolve(request.labels, resolver)
            strategy = self.strategy.for_batch(proposals).remembering(memory.model, memory.lessons)
            proposals = memory.completed(proposals, labels, self.graph, retract=request.retract)
        with timed("mine"):
            survey = knowledge.survey(proposals.relations, whole=strategy.surveys_whole_graph)
            profiles = knowledge.profiles(
                survey, proposals.usable, proposals.nodes(), all_relations=strategy.numbers_all_relations, census=census
            )
            mentions = proposals.numbered(profiles.numbering)
            context = knowledge.context(survey, profiles, mentions.triples, strategy.mine)
            context = replace(context, clues=strategy.enforced(context.clues))
        with timed("score"):
            batch = Batch.of(proposals, profiles.numbering, mentions, strategy.link(mentions, context, solve))
        return batch, context, strategy, labels, unmatched

    def _solve(self, request: Request, problem: Problem) -> Solution:
        with request.timed("solve"):
            return self._solver.solve(problem, here=bool(self.graph.workers and self.graph.workers.is_stalled))

    def _notes(self, judgement: Judgement) -> list[str]:
        notes = ["the graph is empty, so it gives no clues"] * self._is_empty
        notes += [*self._shapes.notes, *judgement.field.assessment.notes]
        notes += self.graph.workers.take_notes() if self.graph.workers else []
        if unused := judgement.verdicts.unused:
            notes.append(f"{len(unused):,} labels were not used, such as {unused[0]}")
        selection = judgement.selection
        if selection.bound - selection.objective > _PROVEN_GAP * selection.objective and judgement.strategy.optimises:
            cause = "crashed on a part of the problem" if self._solver.crashes else "did not finish in --time-limit"
            notes.append(f"the solver {cause}: the result is consistent, but a better one may exist")
        if any(KGP.Gate in found["shape"] for found in judgement.breaches):
            notes.append("the shapes could not be checked within --time-limit, so some candidates are undecided")
        if not len(judgement.batch) and judgement.batch.unusable.is_empty():
            notes.append("there are no candidates, so there is nothing to do")
        return notes

    def _write(self, request: Request, result: Population, judgement: Judgement, labels: Labels) -> Population:
        change, timed = result.change, request.timed
        end_step(len(judgement.batch))
        with timed("write"):
            agrees = partial(still_agrees, judgement, self._knowledge)
            remember = partial(self._memory.record, result.decided, labels)
            plan = write_run(
                self.graph,
                change,
                agrees,
                lambda done: timed.progress("write", done, len(change.new)),
                lambda run: remember(run.id),
            )
            if plan is None:
                remember(None)
                return replace(result, is_dry_run=False)
            self._runs.add(plan.run.id)
            self._is_empty &= plan.new.is_empty()
            self._names.record(plan.new)
            if len(change.retracted):
                self._forget()
            else:
                self._knowledge.record(judgement.context.facts, judgement.batch.triples[judgement.accepted], plan.new)
        return replace(
            result,
            is_dry_run=False,
            run=plan.run.id,
            written=len(plan.new),
            restated=len(plan.restated),
            seconds=dict(timed.seconds),
        )


def _as_retry(result: Population, cause: str) -> Population:
    notes = [*result.notes, f"{cause}, so the candidates were judged again"]
    return replace(result, change=replace(result.change, is_retry=True), notes=notes)
