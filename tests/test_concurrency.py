"""Other clients and other runs, at the worst moments."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyoxigraph as ox
import pytest
import rdflib

import kgpop
from kgpop.sparql import lock
from tests.servers import proxy
from tests.world import EX, PREFIXES, WORLD, contents, decided, proposed, quads_of, triple

TWO = proposed("x birthPlace city1 0.95", "y birthPlace city1 0.93")
THEIRS = ":x :birthPlace :city1 . :y :birthPlace :city2 ."
MOMENTS = {"before the lock": "#beat", "before the record": "formatVersion", "before the triples": "FILTER NOT EXISTS"}


def once_before(marker, action):
    pending = [action]

    def answer(text, _, forward):
        if text.startswith("INSERT") and marker in text and pending:
            pending.pop()()
        return forward()

    return answer


def assert_theirs_prevail(graph, result, before):
    assert [row["decision"] for row in decided(result).values()] == ["known", "rejected"]
    assert "judged again" in result.notes[-1]
    assert kgpop.undo(graph, result.run).removed == result.written == 0
    assert contents(graph) == before | {triple("x birthPlace city1"), triple("y birthPlace city2")}


@pytest.mark.parametrize("moment", MOMENTS)
def test_what_another_client_adds_meanwhile_is_neither_claimed_nor_contradicted(oxigraph_url, moment):
    before, other = contents(oxigraph_url), kgpop.Connection(oxigraph_url).open()
    with proxy(oxigraph_url, once_before(MOMENTS[moment], lambda: other.insert(quads_of(THEIRS)))) as url:
        assert_theirs_prevail(oxigraph_url, kgpop.populate(url, TWO), before)


@pytest.mark.parametrize(
    ("theirs", "shape"),
    [
        (":y :birthPlace :city2 .", ""),
        (":y :country :land1 .", ""),
        (":y a :Ghost .", ":S sh:targetClass :Ghost ; sh:property [ sh:path :birthPlace ; sh:maxCount 0 ] ."),
    ],
)
def test_a_conflict_that_comes_during_the_write_is_noticed(oxigraph_url, file, theirs, shape):
    other = kgpop.Connection(oxigraph_url).open()
    with proxy(oxigraph_url, once_before("FILTER NOT EXISTS", lambda: other.insert(quads_of(theirs)))) as url:
        result = kgpop.populate(url, TWO, shapes=file("shape.ttl", shape) if shape else None)
    assert result.accepted == [TWO[0][:3]]
    assert TWO[1][:3] not in contents(oxigraph_url)
    assert [run.id for run in kgpop.runs(oxigraph_url)] == [result.run]


def test_the_same_holds_for_a_store_or_an_rdflib_graph_that_the_program_changes(world):
    graph = rdflib.Graph().parse(data=PREFIXES + WORLD, format="turtle")
    for location, add in (
        (world, lambda: world.load(PREFIXES + THEIRS, ox.RdfFormat.TURTLE)),
        (graph, lambda: graph.parse(data=PREFIXES + THEIRS, format="turtle")),
    ):
        before = contents(location)
        result = kgpop.populate(location, TWO, progress=lambda step, *_, add=add: step == "write" and add())
        assert_theirs_prevail(location, result, before)


def test_runs_at_the_same_time_never_both_win(backend):
    graph, start = backend(WORLD), threading.Barrier(3)

    def run(city):
        waits = [start.wait]
        rows = proposed(f"x birthPlace city{city} 0.9", f"own{city} birthPlace city1 0.9")
        return kgpop.populate(graph, rows, progress=lambda step, *_: step == "write" and waits and waits.pop()())

    with ThreadPoolExecutor(3) as threads:
        assert sorted(result.written for result in threads.map(run, range(3))) == [1, 1, 2]
    assert sum(subject == f"<{EX}x>" for subject, _, _ in contents(graph)) == 1


def test_a_late_update_claims_only_what_it_adds(backend):
    graph = backend(WORLD)
    rows = [*TWO, *proposed('x note "theirs" 0.9', 'y note "ours" 0.9')]
    kgpop.populate(graph, rows, dry_run=True).save_accepted("late.ru")
    graph.open().insert(quads_of(':x :birthPlace :city1 ; :note "theirs" .', graph.graph))
    before = contents(graph)
    for _ in range(2):
        graph.open().update(Path("late.ru").read_text())
    assert contents(graph) == before | {row[:3] for row in rows}
    assert kgpop.undo(graph, kgpop.runs(graph)[0].id).removed == 2
    assert contents(graph) == before


def test_a_dead_runs_lock_expires_and_a_live_ones_does_not(oxigraph_url, monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.1)
    holder = kgpop.Connection(oxigraph_url).open()
    with holder.locked(), pytest.raises(kgpop.StoreError, match="another run is still writing"):
        kgpop.populate(kgpop.Connection(oxigraph_url, timeout=2), TWO)
    holder.update(
        "INSERT DATA { GRAPH <urn:kgpop:lock:elsewhere> { <urn:kgpop:lock:elsewhere> <https://w3id.org/kgpop#beat> 0 } }"
    )
    start = time.monotonic()
    assert kgpop.populate(oxigraph_url, TWO).written == 2
    assert time.monotonic() - start > lock.SILENT_BEATS * lock.BEAT_SECONDS


def test_a_run_that_lost_its_lock_stops_writing(oxigraph_url):
    other, before = kgpop.Connection(oxigraph_url).open(), contents(oxigraph_url)

    def take_lock():
        other.drop(other.select("lock_tickets")["ticket"].item())

    with (
        proxy(oxigraph_url, once_before("formatVersion", take_lock)) as url,
        pytest.raises(kgpop.StoreError, match="stalled"),
    ):
        kgpop.populate(url, TWO)
    assert contents(oxigraph_url) == before
