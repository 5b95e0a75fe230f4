"""The heavy steps on an executor."""

import json
import os
import signal
import socket
import threading
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from distributed import Client, LocalCluster

import kgpop
from kgpop import workers
from kgpop.loaders import candidates
from kgpop.sparql import graph
from kgpop.sparql.embedded import EmbeddedGraph
from kgpop.sparql.endpoint import EndpointGraph
from tests.test_parts import in_parts
from tests.world import noisy_task, quads_of

TURTLE, ROWS, _ = noisy_task(people=150)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def batch(monkeypatch):
    """A file of candidates, with limits so low that each step has many jobs."""
    monkeypatch.setattr(candidates, "LARGE_FILES", 1)
    monkeypatch.setattr(graph, "_VALUES_IN_A_JOB", 60)
    for kind in (EmbeddedGraph, EndpointGraph):
        monkeypatch.setattr(kind, "values_batch", 30)
    rows = pl.DataFrame(ROWS, ["subject", "predicate", "object", "confidence", "source"], orient="row")
    rows.with_columns(text=pl.concat_str("subject", "object")).write_csv("batch.csv")
    with in_parts(100):
        yield "batch.csv"


@pytest.fixture(params=["folder", "endpoint"])
def location(request, file):
    if request.param == "folder":
        kgpop.load("store", file("graph.ttl", TURTLE))
        return "store"
    url = request.getfixturevalue("oxigraph_url")
    kgpop.Connection(url).open().insert(quads_of(TURTLE))
    return url


class Recording(Executor):
    def __init__(self, executor):
        self.executor, self.jobs = executor, set()

    def submit(self, function, *arguments):
        job = getattr(arguments[-1], "func", function)
        self.jobs.add(getattr(job, "func", job).__name__)
        return self.executor.submit(function, *arguments)


def alone(location, batch):
    decisions = kgpop.populate(location, batch, dry_run=True).decisions
    Path("store/kgpop-statistics.sqlite").unlink(missing_ok=True)
    return decisions


def test_a_cluster_reads_mines_looks_up_and_measures_with_the_same_result(client, location, batch):
    expected, executor = alone(location, batch), Recording(client.get_executor(pure=False))
    result = kgpop.populate(location, batch, executor=executor)
    assert result.decisions.equals(expected)
    assert result.written and not result.notes
    assert executor.jobs >= {"_read_file", "_measure_part", "shown_by_texts"}
    assert executor.jobs >= ({"_count"} if location == "store" else {"_cardinality", "select"})


def test_a_killed_worker_costs_only_time(client, location, batch, cli):
    expected = alone(location, batch)
    client.wait_for_workers(2)
    victim, process = client.run(os.getpid).popitem()

    def kill_when_busy():
        while not client.processing()[victim]:
            time.sleep(0.002)
        os.kill(process, signal.SIGKILL)

    (killer := threading.Thread(target=kill_when_busy, daemon=True)).start()
    run = cli("populate", location, batch, "--scheduler", client.scheduler.address, "--json", "--decisions", "d.jsonl")
    assert not killer.is_alive()
    assert json.loads(run.stdout)["written"]
    assert pl.read_ndjson("d.jsonl", schema=expected.schema).equals(expected)


def test_mine_on_a_cluster(client, location, batch, cli):
    assert cli("mine", location, "--scheduler", client.scheduler.address).stdout == kgpop.mine(location).turtle


def test_workers_on_another_machine_leave_paths_and_loopback_alone(client, location, batch, monkeypatch):
    expected = alone(location, batch)
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    result = kgpop.populate(location, batch, executor=client.get_executor(pure=False))
    assert result.decisions.equals(expected)
    assert "not on this machine" in result.notes[0]


class Stalled(Executor):
    def submit(self, function, *arguments):
        return Future()


def shut_down():
    (executor := ThreadPoolExecutor()).shutdown()
    return executor


@pytest.mark.parametrize("executor", [Stalled, shut_down])
def test_an_executor_that_does_nothing_costs_only_time(executor, file, batch, monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0.2)
    kgpop.load("store", file("graph.ttl", TURTLE))
    expected = alone("store", batch)
    result = kgpop.populate("store", batch, executor=executor(), time_limit=20)
    assert result.decisions.equals(expected)
    assert "failed on the executor" in result.notes[0]


def test_a_bad_file_gets_its_usual_message(client, on_disk, batch, file):
    with pytest.raises(kgpop.InputError, match=r"^bad\.ttl, line 5"):
        kgpop.populate(on_disk, file("bad.ttl", "<< nonsense"), executor=client.get_executor(pure=False))
