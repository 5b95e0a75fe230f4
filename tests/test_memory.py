"""The ledger: verdicts and statements outlast a run. Retracting, questions and explanations."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pyoxigraph as ox
import pytest
import rdflib

import kgpop
from kgpop.shapes.terms import TRIPLE
from kgpop.sparql.embedded import EmbeddedGraph
from tests.scenes import typed
from tests.world import PREFIXES, ROOT, WORLD, accepted, contents, decided, noisy_task, proposed, said, store_of, triple

LEDGER = "ledger.sqlite"
MOVED, OLD = "p1 birthPlace city2", "p1 birthPlace city1"


def label(text, verdict):
    return (*triple(text), verdict)


def day(graph, *rows, **options):
    return kgpop.populate(graph, list(rows), ledger=LEDGER, **options)


def test_a_store_remembers_a_verdict_until_another_overrules_it(on_disk):
    rows = proposed("x team team1 0.99")
    assert not accepted(kgpop.populate(on_disk, rows, labels=[label("x team team1", False)]))
    assert decided(kgpop.populate(on_disk, rows))["x team team1"]["reason"] == "labelled wrong"
    assert accepted(kgpop.populate(on_disk, rows, labels=[label("x team team1", True)]))


def test_a_dry_run_reads_the_ledger_and_does_not_change_it(world):
    labels = [label("x team team1", False)]
    day(world, said("x team team1", 0.99), labels=labels, dry_run=True)
    assert not Path(LEDGER).exists()
    day(world, said("x team team1", 0.99), labels=labels)
    before = Path(LEDGER).read_bytes()
    assert not accepted(day(world, said("x team team1", 0.98), dry_run=True))
    assert Path(LEDGER).read_bytes() == before


def test_evidence_adds_up_over_days_but_not_by_repeating_one(world):
    for _ in range(3):
        assert not accepted(day(world, said("x likes y", 0.7, source="a")))
    results = [day(world, said("x likes y", 0.7, source=source)) for source in "bcd"]
    assert [result.written for result in results].count(1) == 1
    assert "a" in kgpop.explain(world, *triple("x likes y")).runs[0]["sources"]


def test_an_earlier_rival_counts_against_and_is_not_decided_again(world):
    alone = decided(day(world, said("x team y", 0.9), dry_run=True))["x team y"]["confidence"]
    day(world, said("y team x", 0.99), min_confidence=1)
    result = day(world, said("x team y", 0.9), min_confidence=0)
    assert list(decided(result)) == ["x team y"]
    assert decided(result)["x team y"]["confidence"] < alone - 0.1
    assert result.written == 1


def test_what_verdicts_taught_holds_later_and_is_learned_once(world):
    rows = [said(f"n{n} team team1", 0.9) for n in range(40)]
    first = day(world, *rows, labels=[label(f"n{n} team team1", False) for n in range(30)])
    assert first.summary["changed_by_verdicts"] == 10
    later, again = (day(world, said("x team team2", 0.9), dry_run=True, model=model) for model in (None, first.model))
    assert "its like were labelled wrong" in decided(later)["x team team2"]["reason"]
    assert later.decisions.equals(again.decisions)


def test_a_verdict_on_yesterdays_candidate_writes_it(world):
    day(world, said("x likes y", 0.4))
    assert accepted(day(world, labels=[label("x likes y", True)])) == {"x likes y"}


def test_undo_forgets_statements_and_keeps_verdicts(world):
    rows = said("x team team1", 0.99), said("x likes y", 0.7, source="a"), said("z team team1", 0.99)
    kgpop.undo(world, day(world, *rows, labels=[label("z team team1", False)]).run)
    assert not kgpop.explain(world, *triple("x likes y"), ledger=LEDGER).statements
    assert accepted(day(world, *rows)) == {"x team team1"}
    assert len(kgpop.explain(world, *triple("x likes y"), ledger=LEDGER).statements) == 1


def test_a_batch_whose_run_was_never_written_does_not_count(world, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(EmbeddedGraph, "insert", lambda *_: 1 / 0)
        day(world, said("x team team1", 0.99))
    assert Path(LEDGER).exists()
    assert not kgpop.explain(world, *triple("x team team1"), ledger=LEDGER).statements
    assert day(world, said("x team team1", 0.99)).written == 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_ledger_opens_unchanged_and_takes_more(world, version):
    shutil.copy(stored := ROOT / f"tests/stored/ledger-{version}.sqlite", LEDGER)
    before = kgpop.explain(world, *triple("x likes y"), ledger=LEDGER)
    assert (before.statements[0]["text"], before.decisions[0]["decision"]) == ("X likes Y.", "rejected")
    assert Path(LEDGER).read_bytes() == stored.read_bytes()
    result = day(world, said("z team team1", 0.99), *(said(f"a{n} likes b", 0.1) for n in range(1000)))
    assert not accepted(result)
    assert kgpop.explain(world, *triple("x likes y"), ledger=LEDGER) == before
    assert kgpop.explain(world, *triple("a7 likes b"), ledger=LEDGER).statements[0]["score"] == 0.1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (None, "not a kgpop ledger"),
        ("CREATE TABLE mine (a)", "not a kgpop ledger"),
        ("PRAGMA user_version = 9", "version is 9"),
    ],
)
def test_another_file_is_refused_and_left_alone(world, command, cause):
    Path(LEDGER).write_text("" if command else "subject,predicate\n" * 99)
    with closing(sqlite3.connect(LEDGER)) as database:
        if command:
            database.execute(command)
    before = Path(LEDGER).read_bytes(), contents(world)
    with pytest.raises(kgpop.InputError, match=f"{LEDGER}.*{cause}"):
        day(world, said("x team team1", 0.99))
    assert (Path(LEDGER).read_bytes(), contents(world)) == before


def test_retracting_lets_the_replacement_in_and_undo_puts_the_fact_back(backend):
    graph, outdated = backend(WORLD), f"city1 population {typed(1001, 'integer')}"
    before, labels = contents(graph), [label(OLD, False), label(outdated, False)]
    kept = kgpop.populate(graph, proposed(f"{MOVED} 0.99"), labels=labels)
    assert contents(graph) == before
    assert " ".join(triple(OLD)) in kept.summary["wrong_in_graph"]
    result = kgpop.populate(graph, proposed(f"{MOVED} 0.99"), labels=labels, retract=True)
    assert contents(graph) == before - {triple(OLD), triple(outdated)} | {triple(MOVED)}
    assert kgpop.explain(graph, *triple(OLD)).retracted_by == [result.run]
    assert kgpop.populate(graph, proposed(f"{MOVED} 0.99"), labels=labels, retract=True).run is None
    assert kgpop.undo(graph, result.run).restored == 2
    assert contents(graph) == before


def test_a_fact_is_retracted_from_each_graph_that_has_it(file):
    store = store_of(":a :r :b . :g { :a :r :b . :a :r :c }")
    before, shapes = set(store), file("own.ttl", ":S sh:targetNode :a ; sh:path :r ; sh:maxCount 2 .")
    result = kgpop.populate(store, proposed("a r d 0.99"), shapes=shapes, labels=[label("a r b", False)], retract=True)
    assert contents(store) == {triple("a r c"), triple("a r d")}
    kgpop.undo(store, result.run)
    assert set(store) == before


def test_a_verdict_that_overrides_a_hard_clue_is_named(world):
    result = kgpop.populate(world, proposed(f"{MOVED} 0.5"), labels=[label(MOVED, True)])
    assert result.summary["overriding"] == [
        {"triple": " ".join(triple(MOVED)), "clue": "each subject of birthPlace has at most 1 object"}
    ]


def test_answers_to_the_questions_measure_and_raise_what_is_accepted():
    graph, rows, gold = noisy_task()
    with kgpop.Gate(store_of(graph)) as gate:
        first = gate.judge(rows)
        asked = first.questions()
        assert len(asked) == len(asked.unique(TRIPLE)) == 100 > (asked["sampling"] > 0).sum() > 50
        answers = asked.with_columns(
            verdict=pl.Series([one in set(map(triple, gold)) for one in asked.select(TRIPLE).rows()])
        )
        second = gate.judge(rows, labels=answers)
    stated, share = second.summary["precision"], len(accepted(second) & gold) / len(accepted(second))
    assert list(first.summary["precision"]) == ["estimate"]
    assert stated["low"] <= share <= stated["high"] + 0.01
    assert len(accepted(second)) > 2 * len(accepted(first))
    assert second.questions().join(asked, on=TRIPLE).is_empty()


@pytest.mark.parametrize("is_right", [True, False])
def test_marking_only_one_kind_by_hand_hardly_moves_the_others(world, is_right):
    rows = [said(f"n{n} team team1", 0.6 if is_right else 0.9) for n in range(600)]
    result = kgpop.populate(world, rows, labels=[label(f"n{n} team team1", is_right) for n in range(30)])
    assert result.summary["changed_by_verdicts"] == 0


def test_a_day_on_the_command_line(cli, on_disk, file):
    batch = file(
        "batch.jsonl", "\n".join(json.dumps(said(f"n{n} team team1", 0.9, text="N plays.")) for n in range(20))
    )
    cli("populate", on_disk, batch, "--dry-run", "--questions", "ask.csv", "--ask", 10)
    pl.read_csv("ask.csv").with_columns(verdict=pl.lit("TRUE")).write_csv("ask.csv", separator=";")
    assert "90% interval" in cli("populate", on_disk, batch, "--labels", "ask.csv").stdout
    story = cli("explain", on_disk, *pl.read_csv("ask.csv", separator=";").row(0)[:3]).stdout
    assert all(words in story for words in ("is in the graph", "stands behind it", "labelled right", "N plays."))
    assert "could not be written today" in cli("explain", on_disk, "p1", "birth place", "city2").stdout
    assert "matches no entity" in cli("explain", on_disk, "Nobody", "team", "team1", status=2).stderr


def test_retracting_from_an_rdflib_graph_keeps_the_spelling_for_undo():
    graph = rdflib.Graph().parse(data=PREFIXES + ":a :size 9.90 .")
    before = set(graph)
    result = kgpop.populate(graph, [], labels=[label(f"a size {typed(9.9, 'decimal')}", False)], retract=True)
    assert not len(graph)
    kgpop.undo(graph, result.run)
    assert set(graph) == before


def test_a_saved_update_retracts_too(world):
    before, labels = contents(world), [label(OLD, False)]
    kgpop.populate(world, proposed(f"{MOVED} 0.99"), labels=labels, retract=True, dry_run=True).save_accepted("run.ru")
    world.update(Path("run.ru").read_text())
    assert contents(world) == before - {triple(OLD)} | {triple(MOVED)}
    kgpop.undo(world, kgpop.runs(world)[0].id)
    assert contents(world) == before


def test_stored_runs_that_retract_are_undone_whole():
    store = ox.Store()
    store.load(path=ROOT / "tests/stored/runs-3.nq")
    assert kgpop.undo(store, kgpop.runs(store)[0].id).restored == 1
    assert set(store) == set(store_of(":a :r :b ."))
