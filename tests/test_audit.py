"""A graph's own facts, each judged with itself hidden."""

import json
import random

import polars as pl
import pytest

import kgpop
from tests.scenes import OWL_SCENE, PEOPLE, day
from tests.world import WORLD, decided, store_of, triple


def test_planted_errors_come_first_and_nothing_changes():
    draw = random.Random(0).randrange
    errors = [f"city{draw(150)} birthPlace p{n}" for n in range(10)] + [f"p{n} team land{draw(120)}" for n in range(10)]
    store = store_of(WORLD + "".join(" ".join(triple(error)) + " ." for error in errors))
    before, audit = set(store), kgpop.audit(store)
    assert len(set(list(decided(audit))[:20]) & set(errors)) >= 17
    assert audit.decisions["confidence"].is_sorted()
    assert audit.decisions.equals(kgpop.audit(store).decisions)
    assert set(store) == before


def test_a_clean_graph_has_few_suspects():
    assert kgpop.audit(store_of(PEOPLE)).summary["rejected"] == 0


@pytest.mark.parametrize(
    ("error", "fact", "reason"),
    [
        (":x :height 17.5 .", "x height", "its value is out of range"),
        (f":x :born {day(1900)} ; :died {day(1800)} .", "x died", 'it conflicts with x born "1900-06-01"'),
        (":p1 :home :town2, :town3 .", "p1 home town2", "it conflicts with p1 home town1, p1 home town3"),
        (":d :partOf :a .", "d partOf a", "it conflicts with a partOf b, c hasPart b, c partOf d"),
        (":acme :employs :dan .", "acme employs dan", "it conflicts with beta employs dan"),
        (":ann :height 1.6 .", "ann height", "it breaks a shape: No girls"),
    ],
)
def test_a_suspect_names_its_clue_and_the_facts_that_it_conflicts_with(file, error, fact, reason):
    shapes = file("own.ttl", ':S sh:targetClass :Girl ; sh:path :height ; sh:maxCount 0 ; sh:message "No girls" .')
    rows = decided(kgpop.audit(store_of(PEOPLE + OWL_SCENE + error), shapes))
    (row,) = (row for name, row in list(rows.items())[:8] if name.startswith(fact))
    assert row["decision"] == "rejected"
    assert reason in row["reason"]


def test_an_entity_is_not_suspect_for_one_wrong_fact_about_it():
    audit = kgpop.audit(store_of(WORLD + ":x :team :land1 ."))
    assert [name for name, row in decided(audit).items() if row["decision"] == "rejected"] == ["x team land1"]


@pytest.mark.parametrize("graph", [":a :r :b .", ":a :r 1 .", ":a a :B .", "[] :r [] ."])
def test_the_smallest_graphs(graph):
    assert kgpop.audit(store_of(graph)).summary["rejected"] == 0


def test_the_command(cli, file):
    graph = file("graph.ttl", WORLD + ":x :team :land1 .")
    assert "x team land1" in cli("audit", graph).stdout
    assert json.loads(cli("audit", graph, "--json", "--decisions", "audit.tsv").stdout)["rejected"] == 1
    assert pl.read_csv("audit.tsv", separator="\t").row(0)[:4] == (*triple("x team land1"), "rejected")
    assert "empty" in cli("audit", file("empty.ttl", ""), status=2).stderr
