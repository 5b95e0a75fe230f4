"""A store on disk keeps what is costly to learn of it, for just as long as that is true."""

import shutil
from pathlib import Path

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgpop
from kgpop.loaders import candidates
from kgpop.sparql import shelf
from kgpop.sparql.graph import Graph
from kgpop.sparql.shelf import SHELF
from tests import strategies
from tests.test_parts import same_statistics
from tests.world import EX, accepted, noisy_task, proposed, term, triple

SCANS = {
    "relations",
    "role_sets",
    "role_lists",
    "pair_sets",
    "cardinality",
    "entities",
    "relation_triples",
    "used_classes",
}
BY_NAME = [("p1", "team", "team50", 0.99), ("city1", "population", "1001", 0.9)]


@pytest.fixture
def scans(monkeypatch):
    """The queries so far that read a whole graph or relation."""
    asked, render = [], Graph.render

    def recording(graph, query, *others):
        asked.extend({query} & SCANS)
        return render(graph, query, *others)

    monkeypatch.setattr(Graph, "render", recording)
    return asked


def fresh_copy(store):
    shutil.rmtree("copy", ignore_errors=True)
    return shutil.copytree(store, "copy", ignore=shutil.ignore_patterns(SHELF))


def test_daily_runs_do_not_scan_and_decide_as_on_a_fresh_store(file, scans):
    turtle, rows, _ = noisy_task(people=300)
    kgpop.load("store", file("graph.ttl", turtle))
    kgpop.populate("store", [*rows[:600], *BY_NAME])
    for batch in (rows[600:1200], rows[600:1200], [*rows[1200:], *BY_NAME]):
        expected = kgpop.populate(fresh_copy("store"), batch).decisions
        assert scans
        scans.clear()
        assert kgpop.populate("store", batch, dry_run=True).decisions.equals(expected)
        assert kgpop.populate("store", batch).decisions.equals(expected)
        assert not scans


@settings(max_examples=12)
@given(strategies.graphs, st.lists(strategies.scored_triples, min_size=1, max_size=3))
def test_the_kept_statistics_follow_each_write(file, graph, batches):
    shutil.rmtree("store", ignore_errors=True)
    kgpop.load("store", file("graph.nt", strategies.turtle(graph)))
    for scores in batches:
        kgpop.populate("store", [(*row, score) for row, score in scores.items()], min_confidence=0.2)
    with kgpop.Gate("store", prepare=False) as gate:
        assert gate.graph.shelf.get(["statistics"])
        kept = gate._knowledge.survey().statistics
    assert same_statistics(kept, kgpop.mine(fresh_copy("store")).listing.statistics)


@pytest.mark.parametrize("most_written", [1, 1000])
def test_a_later_run_knows_the_names_that_an_earlier_one_added(on_disk, monkeypatch, most_written):
    monkeypatch.setattr(shelf, "MOST_WRITTEN", most_written)
    kgpop.populate(on_disk, BY_NAME)
    kgpop.populate(on_disk, [("Zed Q", term("mentor"), term("p1"), 0.99)], new_entities="urn:new:")
    assert kgpop.populate(on_disk, [("zed q", "Mentor", "p1", 0.9)]).summary["known"] == 1


SECOND_BIRTHS = "".join(f"<{EX}p{n}> <{EX}birthPlace> <{EX}city{(n + 1) % 150}> .\n" for n in range(0, 300, 2))


def by_another_program(store, file):
    ox.Store(store).load(SECOND_BIRTHS, ox.RdfFormat.N_TRIPLES)


def by_load(store, file):
    kgpop.load(store, file("more.nt", SECOND_BIRTHS))


def by_a_run_with_shapes(store, file):
    rows = [line[:-2].split() for line in SECOND_BIRTHS.splitlines()]
    kgpop.populate(store, rows, shapes=kgpop.mine(store), labels=[(*row, True) for row in rows])


@pytest.mark.parametrize("change", [by_another_program, by_load, by_a_run_with_shapes])
def test_a_change_that_it_did_not_count_drops_it(on_disk, file, change):
    second = proposed("p1 birthPlace city7 0.99")
    assert not accepted(kgpop.populate(on_disk, second, min_confidence=0))
    change(on_disk, file)
    assert accepted(kgpop.populate(on_disk, second, min_confidence=0))


@pytest.mark.parametrize("retract", [False, True])
def test_undoing_and_retracting_drop_it(on_disk, retract):
    run = kgpop.populate(on_disk, proposed("x team team1 0.99")).run
    if retract:
        kgpop.populate(on_disk, [], labels=[(*triple("p1 birthPlace city1"), False)], retract=True)
    else:
        kgpop.undo(on_disk, run)
    with kgpop.Gate(on_disk) as gate:
        kept = gate._knowledge.survey().statistics
    assert same_statistics(kept, kgpop.mine(fresh_copy(on_disk)).listing.statistics)


@pytest.mark.parametrize("retract", [False, True])
def test_many_runs_under_one_lock_as_the_server_makes_them(on_disk, retract):
    kgpop.populate(on_disk, BY_NAME)
    with kgpop.Gate(on_disk) as gate, gate.graph.writable():
        gate.populate([("Zed Q", term("mentor"), term("p1"), 0.99)], new_entities="urn:new:")
        gate.populate([], labels=[(*triple("p1 birthPlace city1"), False)], retract=retract)
        gate.populate(proposed("x team team1 0.99"))
    with kgpop.Gate(on_disk, prepare=False) as gate:
        assert bool(gate.graph.shelf.get(["statistics"])) != retract
        assert gate.judge([("zed q", "Mentor", "p1", 0.9)]).summary["known"] == 1
        kept = gate._knowledge.survey().statistics
    assert same_statistics(kept, kgpop.mine(fresh_copy(on_disk)).listing.statistics)


def test_candidates_that_come_slowly_do_not_lock_the_store(on_disk):
    def slowly():
        assert kgpop.populate(on_disk, proposed("x team team1 0.99")).written
        yield from proposed("x team team1 0.99", "y team team1 0.99")

    assert accepted(kgpop.populate(on_disk, slowly())) == {"y team team1"}


def test_each_named_graph_has_its_own_statistics(on_disk, file):
    kgpop.load(kgpop.Connection(on_disk, graph="urn:g"), file("g.nt", SECOND_BIRTHS))
    for graph, triples in ((None, 1346), ("urn:g", 150), (None, 1346)):
        with kgpop.Gate(kgpop.Connection(on_disk, graph=graph)) as gate:
            assert gate._knowledge.survey().statistics.triples == triples


@pytest.mark.parametrize(
    "damage", [lambda data: b"x" * 999, lambda data: data[:5000], lambda data: data.replace(b"ARROW1", b"broken")]
)
def test_a_damaged_file_costs_only_time(on_disk, damage):
    expected, path = kgpop.populate(on_disk, BY_NAME, dry_run=True).decisions, Path(on_disk, SHELF)
    path.write_bytes(damage(path.read_bytes()))
    assert kgpop.populate(on_disk, BY_NAME).decisions.equals(expected)


def test_a_bad_file_that_is_read_under_the_lock_keeps_it(on_disk, file, scans, monkeypatch):
    monkeypatch.setattr(candidates, "LARGE_FILES", 1)
    kgpop.populate(on_disk, BY_NAME)
    with pytest.raises(kgpop.InputError):
        kgpop.populate(on_disk, file("bad.ttl", "<< nonsense"))
    scans.clear()
    kgpop.populate(on_disk, BY_NAME)
    assert not scans
