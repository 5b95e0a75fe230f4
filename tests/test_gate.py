"""A gate that stays open."""

import sys
from importlib.metadata import EntryPoint

import pyshacl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop import evidence
from kgpop.knowledge import counts, neighbours
from kgpop.shapes import kinds
from tests import strategies
from tests.world import PREFIXES, ROOT, WORLD, accepted, decided, facts, noisy_task, proposed, quads_of, store_of, term


def test_it_mines_once_and_decides_as_fresh_calls_do(monkeypatch):
    monkeypatch.setattr(neighbours, "HUB_TRIPLES", 3)
    turtle, rows, _ = noisy_task(people=400)
    store, twin, batches = store_of(turtle), store_of(turtle), [rows[:700], rows[500:], rows]
    expected = [kgpop.populate(twin, batch).decisions for batch in batches]
    with kgpop.Gate(store) as gate:
        monkeypatch.delattr(counts, "mine_statistics")
        for batch, decisions in zip(batches, expected, strict=True):
            assert gate.judge(batch).decisions.equals(decisions)
            assert gate.populate(batch).decisions.equals(decisions)
    assert facts(store) == facts(twin)


@given(strategies.graphs, st.lists(strategies.scored_triples, max_size=3))
def test_its_statistics_follow_its_own_writes(graph, batches):
    store = store_of(strategies.turtle(graph))
    with kgpop.Gate(store) as gate:
        for scores in batches:
            gate.populate([(*row, score) for row, score in scores.items()], min_confidence=0.2)
        kept, counted = gate._knowledge.survey().statistics, kgpop.mine(store).listing.statistics
    assert (list(kept.relations), kept.entities) == (list(counted.relations), counted.entities)
    assert (
        (kept.overlap - counted.overlap).count_nonzero()
        == (kept.cardinality - counted.cardinality).count_nonzero()
        == 0
    )


def test_it_knows_the_entities_and_relations_that_it_added(world):
    with kgpop.Gate(world) as gate:
        gate.populate([("Zed Q", term("mentor"), term("p1"), 0.9)], new_entities="urn:new:")
        assert gate.judge([("zed q", "mentor", "p1", 0.9)]).summary["known"] == 1


def test_it_notices_changes_to_a_folder_and_holds_no_lock(on_disk, file):
    row = [("Zed", "birthPlace", "city1", 0.9)]
    with kgpop.Gate(on_disk) as gate:
        assert not gate.populate(row).written
        kgpop.load(on_disk, file("more.ttl", ':z rdfs:label "Zed" .'))
        run = gate.populate(row).run
        assert gate.judge(row).summary["known"] == 1
        kgpop.undo(on_disk, run)
        assert accepted(gate.judge(row)) == {"z birthPlace city1"}


def test_on_an_endpoint_facts_are_live_and_names_follow_a_refresh(oxigraph_url):
    with kgpop.Gate(oxigraph_url) as gate:
        kgpop.Connection(oxigraph_url).open().insert(quads_of(':z rdfs:label "Zed" . :x :birthPlace :city2 .'))
        assert not gate.judge(proposed("x birthPlace city1 0.9")).accepted
        gate.refresh()
        assert accepted(gate.judge([("Zed", "birthPlace", "city1", 0.9)])) == {"z birthPlace city1"}
        run = gate.populate([("Yan", "birthPlace", "city1", 0.9)], new_entities="urn:new:").run
        kgpop.undo(oxigraph_url, run)
        assert gate.populate([("Yan", "birthPlace", "city2", 0.9)], new_entities="urn:new:").written == 2


def test_mined_clues_and_classes_reach_the_solver_without_turtle_or_pyshacl(monkeypatch):
    store = store_of(
        WORLD
        + ":birthPlace rdfs:domain :Person . :Person owl:disjointWith :Place . :Town rdfs:subClassOf :Place . :y a :Town ."
    )
    mined = kgpop.mine(store)
    mined.save("shapes.ttl")
    monkeypatch.setitem(sys.modules, "pyshacl", None)
    typing = f"<{rdflib.RDF.type}>"
    rows = proposed(
        "y birthPlace city1 0.99", f"p1 {typing} Town 0.99", "z birthPlace city1 0.95", f"z {typing} Town 0.85"
    )
    for shapes in (None, mined, "shapes.ttl"):
        result = kgpop.populate(store, rows, shapes=shapes, dry_run=True)
        assert accepted(result) == {"z birthPlace city1"}
        assert decided(result)["y birthPlace city1"]["lost_to"] == f"{term('y')} {typing} {term('Town')}"


@pytest.fixture
def toy(monkeypatch):
    """Register a file of the architecture page under an entry-point group."""

    def register(package, registry, module, name):
        assert (ROOT / "examples" / "extensions" / f"{module}.py").read_text() in (
            ROOT / "docs" / "architecture.md"
        ).read_text()
        monkeypatch.syspath_prepend(ROOT / "examples" / "extensions")
        monkeypatch.setattr(package, "entry_points", lambda group: [EntryPoint(module, f"{module}:{name}", group)])
        registry.cache_clear()

    yield register
    kinds.clue_kinds.cache_clear()
    evidence.evidence_kinds.cache_clear()


def test_a_kind_of_clue_is_one_file(toy):
    store, rows = store_of(":a :knows :b . :b :knows :a . :a :likes :a ."), proposed("b knows b 0.9", "b likes b 0.9")
    assert len(kgpop.populate(store, rows, min_confidence=0.5, dry_run=True).accepted) == 2
    toy(kinds, kinds.clue_kinds, "no_loops", "NoLoops")
    mined = kgpop.mine(store)
    mined.save("shapes.ttl")
    for shapes in (None, mined, "shapes.ttl"):
        assert accepted(kgpop.populate(store, rows, shapes=shapes, min_confidence=0.5, dry_run=True)) == {"b likes b"}
    assert decided(kgpop.populate(store, rows))["b knows b"]["clue"] == "nothing has itself as knows"
    assert not pyshacl.validate(
        rdflib.Graph().parse(data=PREFIXES + ":b :knows :b ."), shacl_graph="shapes.ttl", meta_shacl=True
    )[0]


def test_a_kind_of_evidence_is_one_file(toy, world):
    rows = proposed('x motto "ALL IN CAPITALS" 0.85', 'y motto "Quietly" 0.85')
    assert len(kgpop.populate(world, rows, dry_run=True).accepted) == 2
    toy(evidence, evidence.evidence_kinds, "shouting", "Shouting")
    result = kgpop.populate(world, rows)
    assert accepted(result) == {'y motto "Quietly"'}
    assert decided(result)['x motto "ALL IN CAPITALS"']["reason"].endswith("its motto is all in capitals")
