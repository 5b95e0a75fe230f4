import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import kgpop
from kgpop.selection import processes, search, solver
from kgpop.selection.conflicts import flag_model
from kgpop.selection.greedy import greedy
from kgpop.selection.problem import Solution
from kgpop.selection.reductions import reduce
from kgpop.selection.solver import Solver
from kgpop.shapes.kinds import Grade, Rivalry
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.triples import Triples
from tests.world import facts, proposed


def random_problem(seed, size=300, islands=1):
    """Candidates with hubs, clues between half of the roles, and some limits."""
    rng = np.random.default_rng(seed)
    entities = size // islands // 2
    subject, value = (entities * rng.random((2, size)) ** 1.5).astype(int) + entities * (np.arange(size) % islands)
    triples = Triples(subject, rng.integers(4, size=size), value, entities * islands).distinct()[0]
    excluded = np.triu(rng.random((8, 8)) < 0.5, 1)
    room = rng.choice([1, 2, 99], 8)[triples.holdings.role]
    clues = Exclusions("pqrs", (excluded | excluded.T) * Grade.HARD)
    rivalry = Rivalry.of_holdings(triples, room, clues.between(triples, Grade.HARD).rivals)
    return flag_model(rivalry, rng.uniform(0.5, 1, len(triples)) * ~clues.loops(triples))


def solved(problem, seconds=60, executor=None):
    with Solver(seconds, executor) as one:
        return one.solve(problem)


@pytest.mark.parametrize("seed", range(8))
def test_reductions_keep_the_optimum(seed):
    problem = random_problem(seed, 120)
    assert len(reduce(problem).problem) < len(problem)
    solution = solved(problem)
    assert solution.objective == pytest.approx(search.search(problem, time.time() + 60).objective)
    assert solution.bound == pytest.approx(solution.objective)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("simplex_size", [10, 10_000])
def test_splitting_at_hubs_brackets_the_optimum(seed, simplex_size, monkeypatch):
    problem = reduce(random_problem(seed)).problem
    exact = search.search(problem, time.time() + 60)
    monkeypatch.setattr(search, "EXACT_SIZE", 10)
    monkeypatch.setattr(search, "SIMPLEX_SIZE", simplex_size)
    monkeypatch.setattr(search, "LARGE_GAP", 0.02)
    split = search.search(problem, time.time() + 60)
    assert problem.allows(split.chosen)
    assert split.objective - 1e-6 <= exact.objective <= split.bound + 1e-6 <= 1.03 * split.objective


@pytest.mark.parametrize(
    "child",
    ["import os, pickle; os.write(1, pickle.dumps(True)); os.read(0, 1); os.abort()", "import time; time.sleep(600)"],
)
def test_a_crash_or_an_overrun_leaves_the_greedy_answer_and_a_true_bound(child, monkeypatch):
    problem = random_problem(0)
    optimum = solved(problem).objective
    monkeypatch.setattr(processes, "COMMAND", [sys.executable, "-c", child])
    solution = solved(problem, seconds=1)
    assert problem.allows(solution.chosen)
    assert 0.7 * optimum < solution.objective < optimum < solution.bound


@pytest.mark.parametrize("command", [[sys.executable, "-c", "import no_such_solver"], ["no-such-program"]])
@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)], ids=["here", "executor"])
def test_a_solver_that_cannot_start_is_an_error(command, executor, monkeypatch):
    monkeypatch.setattr(processes, "COMMAND", command)
    processes._resident_processes.cache_clear()
    with pytest.raises(kgpop.SolverError, match=r"cannot start: .*no.such"):
        solved(random_problem(0), executor=executor)


def test_an_infeasible_answer_is_not_believed(monkeypatch):
    monkeypatch.setattr(
        processes.SolverProcesses, "solve", lambda self, part, deadline: Solution.of(part, np.ones(len(part), bool), 0)
    )
    problem = random_problem(0)
    assert problem.allows(solved(problem).chosen)


def test_a_solution_that_breaks_a_clue_is_never_written(world, monkeypatch):
    monkeypatch.setattr(
        Solver, "solve", lambda self, problem, here: Solution.of(problem, np.ones(len(problem), bool), 0)
    )
    before = facts(world)
    with pytest.raises(kgpop.SolverError):
        kgpop.populate(world, proposed("x birthPlace city1 0.99", "x birthPlace city2 0.9"))
    assert facts(world) == before


def test_no_time_gives_a_consistent_answer():
    problem = random_problem(1)
    solution = solved(problem, seconds=0)
    assert problem.allows(solution.chosen)
    assert problem.allows(greedy(problem))
    assert 0 < solution.objective < solution.bound


def test_ctrl_c_ends_the_children(monkeypatch):
    monkeypatch.setattr(processes, "COMMAND", [sys.executable, "-c", "import time; time.sleep(600)"])
    threading.Timer(1, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt), Solver(600) as one:
        one.processes.warm(1)
        (child,) = one.processes.children
        one.solve(random_problem(0))
    assert child.process.poll() is not None


def test_any_executor_takes_the_parts(monkeypatch):
    monkeypatch.setattr(solver, "PART_SIZE", 50)
    problem = random_problem(2, 600, islands=10)
    with ThreadPoolExecutor(2) as executor:
        assert (solved(problem, executor=executor).chosen == solved(problem).chosen).all()


def test_a_dask_cluster_survives_a_killed_worker(monkeypatch, cli, on_disk, file):
    monkeypatch.setattr(solver, "PART_SIZE", 50)
    problem = random_problem(3, 3000, islands=50)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        victim, process = client.run(os.getpid).popitem()

        def kill_when_busy():
            while not client.processing()[victim]:
                time.sleep(0.01)
            os.kill(process, signal.SIGKILL)

        killer = threading.Thread(target=kill_when_busy, daemon=True)
        killer.start()
        solution = solved(problem, executor=client.get_executor(pure=False))
        assert not killer.is_alive()
        assert solution.objective == pytest.approx(solved(problem).objective) == pytest.approx(solution.bound)
        tie = file(
            "tie.ttl",
            "<< :x :birthPlace :city1 >> kgp:confidence 0.9 . << :x :birthPlace :city2 >> kgp:confidence 0.9 .",
        )
        assert (
            '"undecided": 2' in cli("populate", on_disk, tie, "--scheduler", cluster.scheduler_address, "--json").stdout
        )
