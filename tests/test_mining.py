from collections import Counter
from itertools import product

import pyshacl
import pytest
import rdflib
from hypothesis import given

import kgpop
from benchmarks.pairwise import role_sets
from kgpop.loaders.shapes import read_shapes
from kgpop.shapes.kinds import Grade
from kgpop.shapes.kinds.exclusion import Exclusions
from kgpop.shapes.roles import role_numbers
from kgpop.shapes.turtle import Prefixes
from kgpop.sparql import mining as queries
from kgpop.sparql.embedded import EmbeddedGraph
from kgpop.verbs import mine as mining
from tests import strategies
from tests.world import EX, PREFIXES, ROOT, WORLD, accepted, noisy_task, proposed, store_of, term


def grade(mined, one, other):
    number = {str(role): n for role, n in role_numbers(mined.clues[Exclusions].relations).items()}
    return mined.clues[Exclusions].grades[number[one], number[other]]


def limits(mined):
    return {
        row[0][len(EX) + 1 : -1]: row[1:]
        for row in mined.relations.select("relation", "max_objects", "max_subjects").rows()
    }


@given(strategies.graphs)
def test_counts_equal_those_of_plain_sets(graph):
    counted, roles = kgpop.mine(store_of(strategies.turtle(graph))).listing.statistics, role_sets(graph)
    number = role_numbers(counted.relations)
    pairs = {(r, side): {(s, o)[:: 1 - 2 * side] for s, p, o in graph if p == r} for r, side in number}
    for a, b in product(number, repeat=2):
        assert counted.overlap[number[a], number[b]] == len(roles.get(a, {}).keys() & roles.get(b, {}).keys())
        assert counted.shared_pairs[number[a] // 2, number[b]] == len(pairs[a.relation, 0] & pairs[b])
    for role, n in number.items():
        row = counted.cardinality[[n]]
        assert dict(zip(row.indices, row.data, strict=True)) == Counter(roles.get(role, {}).values())
    assert counted.entities == len(set().union(*roles.values()))


@given(strategies.graphs)
def test_shapes_read_back_as_the_same_clues_and_evidence(graph):
    mined = kgpop.mine(store_of(strategies.turtle(graph)), preset=kgpop.Paper(style="soft", conflict_threshold=-0.7))
    mined.save("shapes.ttl")
    read, prefixes = read_shapes("shapes.ttl"), Prefixes([])
    assert {shape for kind in read.clues for shape in kind.shacl(prefixes)} == {
        shape for kind in mined.clues.kinds for shape in kind.shacl(prefixes)
    }
    assert read.other.is_empty()
    for name in ("overlap", "cardinality", "shared_pairs"):
        assert (getattr(read.listings[0].statistics, name) - getattr(mined.listing.statistics, name)).nnz == 0


def test_the_number_of_queries_does_not_grow_with_the_relations(monkeypatch):
    asked, ask = [], EmbeddedGraph.rows
    monkeypatch.setattr(EmbeddedGraph, "rows", lambda graph, query: asked.append(query) or ask(graph, query))
    counts = []
    for relations in (3, 300):
        kgpop.mine(store_of("".join(f":s{n} :r{n} :o{n} ." for n in range(relations))))
        counts.append(len(asked))
    assert counts[1] == 2 * counts[0] < 30


def test_all_five_kinds_of_clue_and_no_bookkeeping():
    mined = kgpop.mine(store_of(WORLD + "".join(f":land{n} :capital :city{n} ." for n in range(120))))
    assert all(mined.summary["hard"].values())
    assert set(limits(mined)) == {"birthPlace", "team", "country", "population", "capital"}
    assert limits(mined)["population"] == ("1 (hard)", None)
    assert limits(mined)["team"][0] == "2 (hard)"
    assert not grade(mined, "object of birthPlace", "subject of country")


def test_bookkeeping_is_mined_when_asked_for(world, file):
    mined = kgpop.mine(world, relations=file("list.txt", f"# types\nrdf:type\n\n<{EX}team>\n{EX}absent\n"))
    assert len(mined.relations) == 2
    assert "lacks 1" in mined.notes[0]


def test_few_facts_give_no_hard_clue():
    mined = kgpop.mine(store_of("".join(f":p{n} :born :c{n} . :x{n} :likes :y{n} ." for n in range(12))))
    assert not any(mined.summary["hard"].values())
    assert grade(mined, "subject of born", "subject of likes") == Grade.SOFT


def test_the_ontology_counts_as_evidence():
    store = store_of(
        """:born a owl:FunctionalProperty ; rdfs:domain :Child . :isbn a owl:InverseFunctionalProperty .
        :Child rdfs:subClassOf :Person . :Person owl:disjointWith :Place . :area rdfs:domain :Place .
        [] a owl:AllDisjointClasses ; owl:members (:Person :Book) . :isbn rdfs:domain :Book .
        :knows a owl:FunctionalProperty . :a :born :x ; :knows :b, :c . :x :area 3 . :b :isbn :n . :y a :Place ."""
    )
    mined = kgpop.mine(store)
    assert limits(mined) == {
        "born": ("1 (hard)", None),
        "isbn": (None, "1 (hard)"),
        "knows": ("1 (hard)", None),
        "area": (None, None),
    }
    assert (
        grade(mined, "subject of born", "subject of area")
        == grade(mined, "subject of born", "subject of isbn")
        == Grade.HARD
    )
    for shapes in (None, mined):
        result = kgpop.populate(store, proposed("y born x 0.99", "z born x 0.9"), shapes=shapes, dry_run=True)
        assert accepted(result) == {"z born x"}


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_pyshacl_takes_the_shapes_and_a_shared_literal_breaks_none(preset):
    graph = WORLD + ':p1 :note "same" . :city1 :motto "same" . :p2 :note :x . :city2 :motto :y .'
    shapes = kgpop.mine(store_of(graph), preset=preset).turtle
    data = rdflib.Graph().parse(data=PREFIXES + graph + ':p9 :birthPlace "same" . :city9 :country "same" .')
    report = pyshacl.validate(data, shacl_graph=rdflib.Graph().parse(data=shapes), meta_shacl=True)[1]
    assert {str(node) for node in report.objects(None, rdflib.SH.focusNode)} == {f"{EX}p9", f"{EX}city9"}


def test_shapes_do_not_depend_on_the_order_of_the_graph():
    backwards = "".join(reversed(WORLD.splitlines(keepends=True)))
    assert kgpop.mine(store_of(WORLD)).turtle == kgpop.mine(store_of(backwards)).turtle


@pytest.mark.parametrize("limit", ["MOST_LISTED_PAIRS", "MOST_LISTED_COUNTS"])
def test_populate_completes_a_bounded_shapes_file(monkeypatch, limit):
    graph, rows, _ = noisy_task(people=200)
    store, rows = store_of(graph), [*rows, *proposed("p1 country land1 0.99")]
    monkeypatch.setattr(mining, limit, 4)
    mined = kgpop.mine(store)
    assert term("country") not in mined.listing.covered
    with_file, without = (kgpop.populate(store, rows, shapes=shapes, dry_run=True) for shapes in (mined, None))
    assert with_file.decisions.equals(without.decisions)


def test_a_large_graph_gives_the_same_clues_in_batches(world, monkeypatch):
    whole = kgpop.mine(world).turtle
    monkeypatch.setattr(queries, "GROUPED_TRIPLES", 200)
    assert kgpop.mine(world).turtle == whole


@pytest.mark.parametrize(("name", "unique"), [("dbpedia", 8), ("chinese", 8)])
def test_the_papers_manual_clues_are_valid_shapes_of_our_own_kinds(name, unique):
    path = ROOT / "examples" / "manual-clues" / f"{name}.ttl"
    assert pyshacl.validate(rdflib.Graph(), shacl_graph=str(path), meta_shacl=True)[0]
    shapes = read_shapes(path)
    assert shapes.other.is_empty()
    assert sum(shape.limit for shape in shapes.role_shapes) == unique
