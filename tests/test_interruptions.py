"""Ctrl-C, kills, time-outs and full disks: the exit status and the message tell the truth."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import kgpop
from kgpop.sparql.embedded import EmbeddedGraph
from kgpop.verbs import load
from tests.servers import proxy
from tests.world import EX, contents, proposed, store_of, triple

KGPOP = [sys.executable, "-m", "kgpop"]
GOOD = "<< :x :birthPlace :city1 >> kgp:confidence 0.9 ."


def ctrl_c_after(monkeypatch, owner, name):
    original = getattr(owner, name)

    def interrupted(*arguments):
        original(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(owner, name, interrupted)


def test_ctrl_c_during_a_commit_does_not_hide_the_run(cli, on_disk, file, monkeypatch):
    ctrl_c_after(monkeypatch, EmbeddedGraph, "insert")
    output = cli("populate", on_disk, file("good.ttl", GOOD), "--decisions", "decisions.tsv").stdout
    assert f"in run {kgpop.runs(on_disk)[0].id}" in output
    assert Path("decisions.tsv").exists()
    with pytest.raises(KeyboardInterrupt, match="was written") as interrupt:
        kgpop.populate(on_disk, proposed("y birthPlace city1 0.9"))
    assert kgpop.runs(on_disk)[1].id in str(interrupt.value)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_stops_a_load_until_it_commits(cli, on_disk, file, monkeypatch):
    before, dump = contents(on_disk), file("more.ttl", ":x :p :y .")
    with monkeypatch.context() as patch:
        ctrl_c_after(patch, load.DumpLog, "check_format")
        assert "interrupted" in cli("load", on_disk, dump, status=130).stderr
    assert contents(on_disk) == before
    ctrl_c_after(monkeypatch, load, "commit_begins")
    assert "1 triples loaded" in cli("load", on_disk, dump).stdout
    assert contents(on_disk) == before | {triple("x p y")}


def test_ctrl_c_during_a_write_to_an_endpoint_names_the_run(oxigraph_url, file):
    def interrupting(text, _, forward):
        reply = forward()
        if "FILTER NOT EXISTS" in text:
            process.send_signal(signal.SIGINT)
        return reply

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with proxy(oxigraph_url, interrupting) as url:
        command = [*KGPOP, "populate", url, file("good.ttl", GOOD)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal) as process:
            message = process.stderr.read()
    (run,) = kgpop.runs(oxigraph_url)
    assert (process.returncode, run.complete) == (130, False)
    assert f"Run {run.id} is interrupted" in message


def test_a_killed_first_load_leaves_no_graph(cli, file):
    with subprocess.Popen([*KGPOP, "load", "store", "-"], stdin=subprocess.PIPE) as process:
        while not Path("store/CURRENT").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert "first load has not finished" in cli("populate", "store", file("good.ttl", GOOD), status=2).stderr
    cli("load", "store", file("dump.ttl", ":a :p :b ."))
    assert contents("store") == {triple("a p b")}


@pytest.mark.parametrize("limits", [(0, 60), (60, 0), (0, 0)])
def test_a_second_run_writes_nothing_whichever_the_solver_finishes(limits):
    rng = random.Random(1)
    store = store_of("".join(f":a{r}_{n} :r{r} :b{r}_{n} ." for r in range(4) for n in range(120)))
    rows = proposed(
        *(
            f"o{rng.randrange(150)} r{rng.randrange(4)} o{rng.randrange(150)} {rng.uniform(0.9, 0.99):.3f}"
            for _ in range(400)
        )
    )
    rows += proposed("tie r0 one 0.9", "tie r0 other 0.9")
    first, second = (kgpop.populate(store, rows, time_limit=limit, min_confidence=0.3) for limit in limits)
    assert first.written > 0 < first.summary["undecided"]
    assert (second.run, second.accepted) == (None, [])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["mine store", "populate store good.ttl", "--help", "mine store -o /dev/full"])
def test_a_full_disk_is_one_line(on_disk, file, command):
    file("good.ttl", GOOD)
    with open("/dev/full", "w") as full:
        run = subprocess.run([*KGPOP, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode in (2, 3)
    assert "No space left" in run.stderr.splitlines()[-1]
    assert "Traceback" not in run.stderr
    assert all(written.id in run.stderr for written in kgpop.runs(on_disk))


def test_text_that_the_terminal_cannot_show_is_escaped(file):
    graph = file("graph.nt", f"<{EX}北京> <{EX}国家> <{EX}中国> .\n")
    run = subprocess.run(
        [*KGPOP, "mine", graph, "-o", "shapes.ttl"],
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
        capture_output=True,
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert rb"\u56fd\u5bb6" in run.stdout
