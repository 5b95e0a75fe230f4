"""The same results, and the same safety, wherever the graph lives."""

import re

import pyoxigraph as ox
import pytest

import kgpop
from kgpop.shapes.terms import document, literal
from kgpop.sparql import samples
from kgpop.sparql.lookups import held, relation_triples
from tests.conftest import VIRTUOSO_ROW_CAP
from tests.scenes import BREAKING_OWL, DATATYPES, IMPOSSIBLE, OWL_SCENE, PEOPLE
from tests.world import ROOT, WORLD, facts, noisy_task, proposed, quads_of, store_of, term, triple


def everything(connection):
    """All quads in the store, but for Virtuoso's own."""
    graph = connection.open()
    named = "SELECT * WHERE { GRAPH ?g { ?s ?p ?o } FILTER (STRSTARTS(STR(?g), 'urn:kgpop:')) }"
    return set(relation_triples(graph, None).rows()), len(
        graph.rows(f"SELECT (1 AS ?n) WHERE {{ {{ {named} }} }} LIMIT 1")
    )


def test_same_shapes_and_decisions_and_undo_restores_the_graph(backend):
    turtle, rows, _ = noisy_task(people=900)
    rows += [("PERSON one", "TEAM", "team3", 0.9), (term("city1"), "population", "1001", 0.9)]
    turtle += ':q1 rdfs:label "Person One"@en . :birthPlace a owl:FunctionalProperty .'
    graph, local = backend(turtle), store_of(turtle)
    assert kgpop.mine(graph).turtle == kgpop.mine(local).turtle
    before, result = everything(graph), kgpop.populate(graph, rows)
    assert result.decisions.equals(kgpop.populate(local, rows).decisions)
    assert result.written > VIRTUOSO_ROW_CAP
    assert everything(graph)[0] == before[0] | set(result.accepted)
    assert kgpop.populate(graph, rows).written == 0
    assert [(run.id, run.complete) for run in kgpop.runs(graph)] == [(result.run, True)]
    assert kgpop.undo(graph, result.run).removed == result.written
    assert everything(graph) == before


def test_validate_finds_the_graphs_own_errors(backend, world, file):
    extra = file("more.ttl", ":S sh:targetSubjectsOf :country ; sh:path :population ; sh:minCount 1 .")
    graph = backend(WORLD + ":p1 :birthPlace :city2 . :p2 :country :land1 .")
    found = kgpop.validate(graph, [kgpop.mine(world), extra])
    assert set(found.results["focus"]) >= {term("p1"), term("p2")}
    expected = kgpop.validate(
        store_of(WORLD + ":p1 :birthPlace :city2 . :p2 :country :land1 ."), [kgpop.mine(world), extra]
    )
    assert found.results.equals(expected.results)


def test_awkward_terms_arrive_intact(backend):
    texts = [
        'a "b" } ; DROP ALL ; {',
        "back\\slash\\",
        "two\nlines\r\t",
        "\\u0022 } #",
        "'''\"\"\"",
        "北京 😀",
        "# fact",
        "VALUES (?a) { }",
        "%41+&=;",
    ]
    rows = [(term(f"it's(a)%7B{n}%22#é"), term("note"), literal(text), 0.9, text) for n, text in enumerate(texts)]
    graph = backend(WORLD)
    before, result = everything(graph), kgpop.populate(graph, rows)
    assert everything(graph)[0] == before[0] | {row[:3] for row in rows}
    assert kgpop.populate(graph, rows).summary["known"] == len(rows)
    kgpop.undo(graph, result.run)
    assert everything(graph) == before


def test_typed_literals_are_written_and_undone(backend):
    values = [
        f'"{text}"^^<http://www.w3.org/2001/XMLSchema#{kind}>'
        for text, kind in (
            ("7", "integer"),
            ("0.123456789012", "double"),
            ("1.5", "decimal"),
            ("true", "boolean"),
            ("2020-02-03", "date"),
        )
    ]
    graph = backend(WORLD)
    before = everything(graph)
    rows = [(term(f"x{n}"), term("value"), value, 0.9) for n, value in enumerate([*values, '"x"@en-gb'])]
    result = kgpop.populate(graph, rows)
    assert kgpop.populate(graph, rows).summary["known"] == 6
    assert kgpop.undo(graph, result.run).removed == result.written == 6
    assert everything(graph) == before


def test_the_update_file_does_what_a_run_does(backend):
    graph = backend(WORLD)
    before, result = (everything(graph), kgpop.populate(graph, proposed("x birthPlace city1 0.9"), dry_run=True))
    result.save_accepted("update.ru")
    with open("update.ru") as update:
        graph.open().update(update.read())
    assert held(graph.open(), result.change.new).all()
    kgpop.undo(graph, kgpop.runs(graph)[0].id)
    assert everything(graph) == before


def test_a_claim_lapses_when_its_triple_is_removed(world):
    rows = proposed("x birthPlace city1 0.9", "y birthPlace city1 0.9", "p1 birthPlace city1 0.9")
    before, first = facts(world), kgpop.populate(world, rows)
    world.update(f"DELETE DATA {{ {' '.join(triple('x birthPlace city1'))} }}")
    second = kgpop.populate(world, rows)
    assert second.run != first.run
    assert (second.written, second.restated) == (1, 1)
    assert kgpop.undo(world, second.run).removed == 1
    assert facts(world) == before | {triple("y birthPlace city1")}
    assert kgpop.undo(world, first.run).removed == 1
    assert facts(world) == before
    with pytest.raises(kgpop.InputError, match="has no run"):
        kgpop.undo(world, first.run)


def test_stored_format_1_still_opens():
    store = ox.Store()
    store.load(path=ROOT / "tests" / "stored" / "runs-1.nq")
    assert [kgpop.undo(store, run.id).removed for run in kgpop.runs(store)] == [1, 1]
    assert facts(store) == {triple("p1 birthPlace city1")}
    result = kgpop.populate(
        store, proposed("p1 birthPlace city2 0.99"), shapes=ROOT / "tests" / "stored" / "shapes-1.ttl"
    )
    assert result.decisions["clue"].item() == "each subject of birthPlace has at most 1 object"


def test_rules_and_audits_are_the_same_everywhere(backend, monkeypatch):
    monkeypatch.setattr(samples, "_FEWEST_SAMPLED", 120)
    monkeypatch.setattr(samples, "_SAMPLED_TRIPLES", 200)
    triples = document(quads_of(PEOPLE + OWL_SCENE + DATATYPES))
    turtle = re.sub(r"_:(\w+)", r"<urn:named:\1>", triples)  # Virtuoso takes no blank node in an update
    graph, local = backend(turtle), store_of(turtle)
    assert kgpop.mine(graph).turtle == kgpop.mine(local).turtle
    rows = proposed(*(f"{line} 0.99" for line in [*BREAKING_OWL, *IMPOSSIBLE]))
    there, here = (kgpop.populate(one, rows, dry_run=True).decisions for one in (graph, local))
    assert there.equals(here)
    assert there["clue"].count() == len(rows)
    assert kgpop.audit(graph).decisions["reason"].equals(kgpop.audit(local).decisions["reason"])
