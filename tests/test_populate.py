import random
from heapq import nlargest

import pyshacl
import pytest
import rdflib
from hypothesis import given

import kgpop
from kgpop.shapes.vocabulary import SH
from tests import strategies
from tests.world import PREFIXES, WORLD, accepted, decided, facts, noisy_task, proposed, store_of, term, triple


@pytest.fixture(scope="module")
def task():
    return noisy_task()


def test_the_graph_gains_exactly_the_accepted_triples_and_a_dry_run_nothing(task):
    store = store_of(task[0])
    quads, before = set(store), facts(store)
    planned = kgpop.populate(store, task[1], dry_run=True)
    assert set(store) == quads
    result = kgpop.populate(store, task[1])
    assert result.accepted == planned.accepted
    assert facts(store) == before | set(result.accepted)
    assert result.written == len(result.accepted) > 0
    recorded = {tuple(map(str, quad.object)) for quad in store if quad.predicate.value.endswith("#reifies")}
    assert recorded == set(result.accepted)


def test_the_confidence_ranks_better_than_the_extractor_and_is_honest(task):
    graph, rows, gold = task
    result = kgpop.populate(store_of(graph), rows, dry_run=True)
    confidence = {
        triple(name): row["confidence"] for name, row in decided(result).items() if row["decision"] != "known"
    }
    score = {row[:3]: row[3] for row in rows if row[:3] in confidence}
    own, extractors = (set(nlargest(len(gold), by, by.get)) & set(map(triple, gold)) for by in (confidence, score))
    assert len(own) > 1.1 * len(extractors)
    assert len(accepted(result)) > 100
    assert len(accepted(result) & gold) >= 0.9 * len(accepted(result))
    assert sum(confidence.values()) == pytest.approx(len(gold), rel=0.2)


def test_the_same_input_again_writes_nothing(task):
    store = store_of(task[0])
    first, quads = kgpop.populate(store, task[1]), set(store)
    second = kgpop.populate(store, task[1])
    assert (second.written, second.run, set(store)) == (0, None, quads)
    assert second.decisions["confidence"].equals(first.decisions["confidence"])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_order_of_statements_does_not_matter(task, preset):
    store, shuffled = store_of(task[0]), random.Random(1).sample(task[1], len(task[1]))
    one, other = (kgpop.populate(store, rows, preset=preset, dry_run=True).decisions for rows in (task[1], shuffled))
    assert one.equals(other)


@given(strategies.graphs, strategies.scored_triples)
def test_pyshacl_finds_no_new_violation_and_each_clue_names_a_winner(graph, scores):
    store = store_of(strategies.turtle(graph))
    mined = kgpop.mine(store, preset="paper")
    result = kgpop.populate(store, [(*row, score) for row, score in scores.items()], shapes=mined, min_confidence=0)

    def violations(triples):
        data = rdflib.Graph().parse(data=strategies.turtle(triples))
        report = pyshacl.validate(data, shacl_graph=rdflib.Graph().parse(data=mined.turtle))[1]
        parts = (rdflib.SH.focusNode, rdflib.SH.sourceShape, rdflib.SH.value)
        return {tuple(report.value(one, part) for part in parts) for one in report.objects(None, rdflib.SH.result)}

    assert violations(facts(store)) == violations(graph)
    for row in result.decisions.filter(decision="rejected").to_dicts():
        assert row["clue"]
        assert "undecided" in row["reason"] or not row["lost_to"] or tuple(row["lost_to"].split()) in facts(store)


def test_many_good_candidates_may_share_a_hub(world):
    rows = proposed(*(f"new{n} birthPlace city1 0.{85 + n % 10}" for n in range(100)))
    assert kgpop.populate(world, rows).written == 100


def test_a_new_triple_may_not_contradict_the_graph(world):
    rows = decided(kgpop.populate(world, proposed("p1 birthPlace city2 0.99", "new team land3 0.99")))
    assert rows["p1 birthPlace city2"]["lost_to"] == " ".join(triple("p1 birthPlace city1"))
    assert (
        rows["new team land3"]["reason"]
        == "its object is an object of country in the graph, and objects of team never are"
    )
    assert rows["new team land3"]["clue"] == "no object of country is an object of team"


def test_a_violation_in_the_graph_blocks_nothing_else(world):
    mined, broken = kgpop.mine(world), store_of(WORLD + ":odd :birthPlace :city1, :city2 .")
    assert accepted(
        kgpop.populate(broken, proposed("odd team team1 0.9", "odd birthPlace city3 0.9"), shapes=mined)
    ) == {"odd team team1"}


def test_a_second_choice_wins_and_a_limit_of_two_keeps_the_best_two(world):
    rows = proposed(
        "x birthPlace land1 0.99",
        "x birthPlace city1 0.9",
        "x team team1 0.85",
        "x team team2 0.9",
        "x team team3 0.95",
    )
    result = kgpop.populate(world, rows)
    assert accepted(result) == {"x birthPlace city1", "x team team2", "x team team3"}
    assert decided(result)["x team team1"]["lost_to"] == " ".join(triple("x team team2"))


@pytest.mark.parametrize("scores", [(0.9, 0.9), (0.91, 0.9), (0.805, 0.795)])
def test_a_near_tie_has_no_winner_now_or_later(world, scores):
    rows = proposed(f"x birthPlace city1 {scores[0]}", f"x birthPlace city2 {scores[1]}", "y birthPlace city1 0.9")
    result = kgpop.populate(world, rows)
    assert (accepted(result), result.summary["undecided"]) == ({"y birthPlace city1"}, 2)
    assert kgpop.populate(world, rows).written == 0


@pytest.mark.parametrize("default", [None, 0.95])
def test_one_vote_accepts_nothing_alone(world, default):
    rows = [(*triple(f"new{n} birthPlace city1"), None) for n in range(60)]
    result = kgpop.populate(world, rows, default_confidence=default)
    assert not accepted(result)
    assert "60 new candidates have no score that tells them apart" in " ".join(result.notes)


def test_random_scores_are_not_trusted_more_for_some_known_candidates(task):
    rng = random.Random(0)
    rows = [(*triple(f"u{n} knows v{n}"), round(rng.random() * 0.7, 3)) for n in range(2000)]
    store = store_of(strategies.turtle(row[:3] for row in rows[:200]))
    assert not accepted(kgpop.populate(store, rows))


def test_labels_overrule_scores_and_clues_and_displace_rivals(world, file):
    rows = proposed(
        "a birthPlace city1 0.99", "b birthPlace city1 0.1", "b birthPlace city2 0.99", "p1 birthPlace city2 0.2"
    )
    kgpop.populate(world, rows, dry_run=True).save_decisions("decisions.csv")
    with open("decisions.csv") as saved:
        marked = [
            f"{line.rstrip()},{verdict}\n"
            for line, verdict in zip(saved, ["Verdict", "WRONG", "right", "", "yes"], strict=True)
        ]
    result = kgpop.populate(world, rows, labels=file("labels.csv", "".join(marked)))
    assert accepted(result) == {"b birthPlace city1", "p1 birthPlace city2"}
    assert decided(result)["b birthPlace city2"]["lost_to"] == " ".join(triple("b birthPlace city1"))


def test_labels_teach_the_other_confidences(world):
    rows = proposed(*(f"n{n} team team1 0.{85 + n % 10}" for n in range(100)))
    assert not accepted(kgpop.populate(world, rows, labels=[(*row[:3], False) for row in rows[:40]]))


def test_the_report_is_shacl_and_has_each_rejection(world):
    kgpop.populate(
        world, proposed("p1 birthPlace city2 0.99", "x team land1 0.9", "y team team1 0.1", "z team team1 0.9")
    ).save_report("report.ttl")
    report = rdflib.Graph().parse("report.ttl")
    found = {
        (report.value(one, rdflib.SH.focusNode).n3(), report.value(one, rdflib.SH.resultSeverity).n3())
        for one in report.objects(None, rdflib.SH.result)
    }
    assert found == {(term("p1"), SH.Violation), (term("land1"), SH.Violation), (term("y"), SH.Info)}
    shapes = rdflib.Graph().parse(data=kgpop.mine(world).turtle)
    assert sum((shape, None, None) in shapes for shape in report.objects(None, rdflib.SH.sourceShape)) == 2


def test_a_literal_in_another_spelling_is_known(world):
    rows = [(*triple("city0 population x")[:2], '"01000"^^<http://www.w3.org/2001/XMLSchema#int>', 0.9)]
    assert kgpop.populate(world, rows).summary["known"] == 1


def test_a_write_graph_takes_the_triples_and_counts_as_known_afterwards(world):
    before, graph = facts(world), kgpop.Connection(world, write_graph="urn:new")
    assert kgpop.populate(graph, proposed("x birthPlace city1 0.9")).written == 1
    assert facts(world) == before
    again = kgpop.populate(graph, proposed("x birthPlace city1 0.9", "x birthPlace city2 0.99"))
    assert (again.summary["known"], again.written) == (1, 0)


@pytest.mark.parametrize("make", [rdflib.Graph, rdflib.Dataset, lambda: rdflib.Graph(identifier="urn:g")])
def test_an_rdflib_graph_is_populated_and_undone(make):
    graph = make()
    graph.parse(data=PREFIXES + WORLD, format="turtle")
    size = len(graph)
    result = kgpop.populate(graph, proposed("x birthPlace city1 0.9", "x team land1 0.9"))
    assert tuple(rdflib.URIRef(part[1:-1]) for part in triple("x birthPlace city1")) in graph
    assert kgpop.undo(graph, result.run).removed == 1
    assert (len(graph), len(graph.store)) == (size, size)


def test_results_show_as_tables_with_text_as_text(world):
    result = kgpop.populate(world, [(term("x"), term("note"), '"<script>"', 0.9)])
    assert "&lt;script&gt;" in result._repr_html_()
    assert "<table>" in kgpop.mine(world)._repr_html_()


def test_an_extractor_that_favours_known_facts_does_not_silence_the_new_ones(world):
    rows = [f"p{n} birthPlace city{n % 150} 0.9{7 + n % 3}" for n in range(200)]
    rows += [f"new{n} birthPlace city{n} 0.{85 + n % 5}" for n in range(100)]
    assert kgpop.populate(world, proposed(*rows)).written == 100


def test_relations_of_one_pair_without_sources_do_not_weaken_each_other(world):
    assert kgpop.populate(world, proposed("x a y 0.85", "x b y 0.85", "x c y 0.85")).written == 3


def test_facts_in_named_graphs_count_once_each(world, oxigraph_url):
    lines = WORLD.splitlines()
    store = store_of(
        f":g :title 'data' . :g {{ {' '.join(lines[:350])} }} :h {{ {' '.join(lines[200:])} }}"
        + "".join(f":g{n} {{ {lines[n]} }}" for n in range(5))
    )
    served = kgpop.Connection(oxigraph_url).open()
    served.update(
        "MOVE DEFAULT TO <urn:g>; COPY <urn:g> TO <urn:h>; INSERT DATA { <http://example.org/g> <http://example.org/title> 'data' }"
    )
    world.update("INSERT DATA { <http://example.org/g> <http://example.org/title> 'data' }")
    rows = proposed("p1 birthPlace city2 0.99", "p2 birthPlace city2 0.9", "x birthPlace city2 0.9")
    for graph in (store, oxigraph_url):
        assert kgpop.mine(graph).turtle == kgpop.mine(world).turtle
        assert kgpop.populate(graph, rows).decisions.equals(kgpop.populate(world, rows, dry_run=True).decisions)
        assert kgpop.populate(graph, rows).written == 0


@pytest.mark.parametrize(("score", "verdict"), [(0.95, False), (0.5, True)])
def test_a_verdict_on_a_shared_name_is_about_the_candidate_that_has_it(score, verdict):
    store, row = (
        store_of(WORLD + ':city1 rdfs:label "Bryant" . :team1 rdfs:label "Bryant" .'),
        (term("x"), "team", "Bryant"),
    )
    result = kgpop.populate(store, [(*row, score)], labels=[(*row, verdict)])
    assert (accepted(result), result.unused_labels) == ({"x team team1"} if verdict else set(), [])


def test_verdicts_that_were_not_used_are_listed_with_the_cause(world):
    labels = [(*triple("x team team2"), True), ("Nobody", "team", "team1", False), (*triple("x team team1"), False)]
    first, second = kgpop.populate(world, proposed("x team team1 0.9"), labels=labels).summary["unused_labels"]
    assert first == f"label 1: {' '.join(triple('x team team2'))}: no candidate has this triple"
    assert second == "label 2: Nobody team team1: its subject matches no entity of the graph"
