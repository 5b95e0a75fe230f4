"""Undo removes what only its run stands behind."""

from itertools import permutations

import pyoxigraph as ox
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

import kgpop
from kgpop.shapes.terms import QUAD, frame
from kgpop.shapes.vocabulary import RDFS, XSD
from tests import servers, strategies
from tests.world import EX, ROOT, contents, facts, proposed, quads_of, store_of, term, triple

NEW = f"{EX}new/"
ANN = ':ann :knows :bob ; rdfs:label "Ann" . :bob rdfs:label "Bob" .'
ZED_LABEL = (term("new/Zed"), RDFS.label, '"Zed"')


def test_a_later_dump_makes_a_triple_the_users_own(on_disk, file):
    rows = [
        *proposed("x birthPlace city1 0.9", "y birthPlace city1 0.9"),
        (term("x"), term("age"), f'"7"^^{XSD.int}', 0.9),
    ]
    before, run = contents(on_disk), kgpop.populate(on_disk, rows).run
    kgpop.load(on_disk, file("release.ttl", ":x :birthPlace :city1 ; :age 07 ."))
    assert kgpop.undo(on_disk, run) == kgpop.Undone(run, removed=1, kept=2)
    assert contents(on_disk) - before == {triple("x birthPlace city1"), triple(f'x age "7"^^{XSD.integer}')}


def test_a_failed_load_releases_nothing(on_disk, file):
    run = kgpop.populate(on_disk, proposed("x birthPlace city1 0.9")).run
    with pytest.raises(kgpop.InputError):
        kgpop.load(on_disk, [file("good.ttl", ":x :birthPlace :city1 ."), file("bad.ttl", ":x :y")])
    assert kgpop.undo(on_disk, run).removed == 1


@pytest.mark.parametrize(("score", "stays"), [(0.95, True), (0.5, False)])
def test_a_later_run_keeps_a_triple_that_it_would_have_written(world, score, stays):
    first = kgpop.populate(world, proposed("x birthPlace city1 0.9"))
    second = kgpop.populate(world, proposed(f"x birthPlace city1 {score}"))
    assert (second.written, second.restated, second.run is not None) == (0, stays, stays)
    kgpop.undo(world, first.run)
    assert (triple("x birthPlace city1") in facts(world)) == stays


def test_runs_into_different_graphs_share_a_triple(world):
    first = kgpop.populate(kgpop.Connection(world, write_graph="urn:one"), proposed("x birthPlace city1 0.9"))
    before = contents(world)
    second = kgpop.populate(kgpop.Connection(world, write_graph="urn:two"), proposed("x birthPlace city1 0.95"))
    kgpop.undo(world, first.run)
    assert contents(world) == before
    kgpop.undo(world, second.run)
    assert contents(world) == before - {triple("x birthPlace city1")}


@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
def test_a_new_entity_keeps_its_label_while_it_is_in_use(backend, order):
    graph = backend(ANN)
    before = contents(graph)
    batches = [[("Ann", "knows", "Zed", 0.95)], [("Bob", "knows", "Zed", 0.95)], [("Zed", "knows", "Ann", 0.95)]]
    runs = [kgpop.populate(graph, rows, new_entities=NEW).run for rows in batches]
    for n in order:
        assert ZED_LABEL in contents(graph)
        kgpop.undo(graph, runs[n])
    assert (contents(graph), kgpop.runs(graph)) == (before, [])


def test_a_label_stays_for_another_clients_triple_but_a_candidate_label_does_not():
    store = store_of(ANN)
    run = kgpop.populate(
        store, [("Ann", "knows", "Zed", 0.95), (term("bob"), RDFS.label, '"Rob"', 0.9)], new_entities=NEW
    ).run
    store.update(f"INSERT DATA {{ GRAPH <urn:theirs> {{ {term('new/Zed')} {term('age')} 3 }} }}")
    kgpop.undo(store, run)
    assert facts(store) == facts(store_of(ANN)) | {ZED_LABEL}


def test_a_union_graph_that_shows_a_copy_of_the_run_does_not_stop_the_undo():
    with servers.oxigraph("--union-default-graph") as url:
        run = kgpop.populate(url, proposed("x p y 0.9")).run
        kgpop.Connection(url).open().insert(quads_of(":x :p :y .", "urn:copy"))
        assert kgpop.undo(url, run) == kgpop.Undone(run, removed=0, kept=1)
        assert (contents(url), kgpop.runs(url)) == ({triple("x p y")}, [])


def test_a_default_graph_that_hides_its_own_triples_gets_none(tmp_path, jena_server):
    with servers.jena(tmp_path, "union") as url:
        kgpop.Connection(url).open().insert(quads_of(ANN, "urn:data"))
        with pytest.raises(kgpop.StoreError, match="--write-graph"):
            kgpop.populate(url, proposed("x knows y 0.9"))
        assert kgpop.runs(url) == []
        assert kgpop.Connection(url).open().rows("SELECT * { GRAPH <urn:x-arq:DefaultGraph> { ?s ?p ?o } }").is_empty()
        run = kgpop.populate(kgpop.Connection(url, write_graph="urn:data"), proposed("x knows y 0.9")).run
        assert kgpop.undo(url, run).removed == 1


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("order", [1, -1])
def test_stored_runs_with_a_new_entity_are_undone_whole(version, order):
    store = ox.Store()
    store.load(path=ROOT / "tests" / "stored" / f"new-entity-runs-{version}.nq")
    first, second = kgpop.runs(store)[::order]
    kgpop.undo(store, first.id)
    assert ZED_LABEL in facts(store)
    kgpop.undo(store, second.id)
    assert set(store) == set(store_of(ANN))


few_triples = st.sets(
    st.tuples(*[st.sampled_from(list(map(term, names))) for names in ("ab", "p", "xyz")]), min_size=1, max_size=3
)


class WhoStatedWhat(RuleBasedStateMachine):
    """The graph holds just the triples that a dump, another client or a standing run has stated."""

    def __init__(self, graph, folder):
        super().__init__()
        self.graph, self.folder, self.opened = graph, folder, kgpop.Connection(graph).open()
        with self.opened.writable():
            self.opened.update("DROP ALL")
        self.others, self.runs, self.batches = set(), {}, 0

    def expected(self):
        return self.others.union(*self.runs.values())

    def check(self):
        assert contents(self.graph) == self.expected()
        assert {run.id for run in kgpop.runs(self.graph)} == set(self.runs)

    @precondition(lambda self: not kgpop.Connection(self.graph).is_endpoint)
    @rule(triples=few_triples)
    def load(self, triples):
        (self.folder / "dump.nt").write_text(strategies.turtle(triples))
        kgpop.load(self.graph, self.folder / "dump.nt")
        self.others |= triples
        self.check()

    @rule(triples=few_triples, graph=st.sampled_from([None, "<urn:theirs>"]))
    def insert(self, triples, graph):
        # To insert a triple into a graph that holds it leaves no trace, so nobody could know of it.
        triples = triples if graph else triples - self.expected()
        with self.opened.writable():
            self.opened.insert(frame([(*row, graph) for row in triples], QUAD))
        self.others |= triples
        self.check()

    @rule(sure=few_triples, doubtful=few_triples)
    def populate(self, sure, doubtful):
        self.batches += 1
        rows = [(*row, 0.99 if row in sure else 0.01, f"urn:batch:{self.batches}") for row in sure | doubtful]
        result = kgpop.populate(self.graph, rows, min_confidence=0.3)
        assert result.written == len(sure - self.expected())
        assert result.run or sure <= self.others
        if result.run:
            self.runs[result.run] = sure
        assert kgpop.populate(self.graph, rows, min_confidence=0.3).run is None
        self.check()

    @precondition(lambda self: self.runs)
    @rule(data=st.data())
    def undo(self, data):
        del self.runs[run := data.draw(st.sampled_from(list(self.runs)))]
        kgpop.undo(self.graph, run)
        self.check()

    def teardown(self):
        for run in list(self.runs):
            kgpop.undo(self.graph, run)
        assert contents(self.graph) == self.others


@pytest.mark.parametrize("where", ["on_disk", "oxigraph_url"])
def test_any_history_agrees_with_a_model_of_who_stated_what(where, request, tmp_path):
    graph = request.getfixturevalue(where)
    run_state_machine_as_test(
        lambda: WhoStatedWhat(graph, tmp_path), settings=settings(max_examples=10, stateful_step_count=10)
    )
