"""A large batch or graph is taken in parts, with the same result. Here the limits are so low that small ones are."""

import hashlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop import settings
from kgpop.candidates import resolver
from kgpop.candidates.proposals import Proposals
from kgpop.knowledge import counts
from kgpop.loaders.candidates import read_candidates
from kgpop.memory import ledger
from kgpop.shapes import spilling, terms
from kgpop.shapes.arrays import numbered
from kgpop.sparql import census, folder, mining
from tests import strategies
from tests.world import EX, ROOT, accepted, contents, decided, noisy_task, proposed, store_of, term, triple

AS_IF_LARGE = [
    (spilling, "SPILLED_FROM", 1),
    (counts, "MANY_STATEMENTS", 1),
    (counts, "_TRIPLES_PER_STATEMENT", 10**6),
    (mining, "CENSUS_FROM", 0),
    (census, "_ROLES_AT_ONCE", 300),
    (ledger, "PAGED_FROM", 2),
    (ledger, "PAGE_SIZE", 40),
    (folder, "BULK_FROM", 1),
    (terms, "_CHUNK", 7),
]


@contextmanager
def in_parts(size, triples_at_once=400):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(settings, "PART_SIZE", size)
        patch.setattr(census, "TRIPLES_AT_ONCE", triples_at_once)
        for module, name, value in AS_IF_LARGE:
            patch.setattr(module, name, value)
        yield


def same_statistics(one, other):
    matrices = (getattr(one, name) - getattr(other, name) for name in ("overlap", "cardinality", "shared_pairs"))
    return (list(one.relations), one.entities) == (list(other.relations), other.entities) and not any(
        matrix.count_nonzero() for matrix in matrices
    )


@given(strategies.graphs, strategies.scored_triples, st.integers(1, 6))
def test_parts_decide_as_one_piece_does(graph, scores, size):
    store = store_of(strategies.turtle(graph) + ":p a owl:FunctionalProperty, owl:AsymmetricProperty .")
    rows = [(*row, score) for row, score in scores.items()]
    whole = kgpop.populate(store, rows, dry_run=True, min_confidence=0.1)
    with in_parts(size, triples_at_once=size):
        parted = kgpop.populate(store, rows, dry_run=True, min_confidence=0.1)
        assert parted.table.equals(whole.table)
    assert parted.summary | {"seconds": 0} == whole.summary | {"seconds": 0}


def test_days_in_parts_leave_the_same_graph_files_and_memory(file):
    turtle, rows, _ = noisy_task(people=150)
    rows = [(*row, f"{row[0]} has {row[2]}" if n % 3 else None) for n, row in enumerate(rows)]
    batches, labels = [rows[:500], rows[300:], rows[:500]], [(*rows[1][:3], False), (*rows[3][:3], True)]

    def days(name):
        kgpop.load(name, file("graph.ttl", turtle))
        results = [kgpop.populate(name, batch, labels=labels) for batch in batches]
        results[1].save_decisions("decisions.csv")
        told = [kgpop.explain(name, *row[:3]) for row in rows[290:310]]
        with kgpop.Gate(name) as gate:
            last = gate.last_batch()
        memory = [(one.statements, [(old["decision"], old["reason"]) for old in one.decisions]) for one in told]
        files = Path("decisions.csv").read_text()
        return [(one.run, one.decisions.rows()) for one in results], files, contents(name), memory, last

    whole = days("whole")
    with in_parts(70):
        assert days("parted") == whole
        run = kgpop.runs("parted")[0].id
        kgpop.undo("parted", run)
        assert not kgpop.explain("parted", *rows[0][:3]).statements


@pytest.mark.parametrize("name", ["candidates.ttl", "answer.txt"])
def test_the_examples_in_parts(name):
    paths = ROOT / "examples/graph.ttl", ROOT / "examples" / name
    whole = kgpop.populate(*paths, dry_run=True).table
    with in_parts(2):
        assert kgpop.populate(*paths, dry_run=True).table.equals(whole)


@given(strategies.graphs, strategies.graphs, st.integers(1, 12))
def test_a_census_counts_as_one_grouping_does(graph, named, size):
    for turtle in ("", f":g {{ {strategies.turtle(named)} _:b :p :a . :a :q _:b, 5 }}"):
        store = store_of(strategies.turtle(graph) + turtle)
        grouped = kgpop.mine(store).listing.statistics
        with in_parts(9, triples_at_once=size):
            assert same_statistics(kgpop.mine(store).listing.statistics, grouped)


def test_a_census_knows_how_the_graph_spells_an_iri():
    store = store_of("<http://e/%C3%89a> rdfs:label 'a' . <http://e/b> :p <http://e/Éb> .")
    with in_parts(9):
        result = kgpop.populate(store, [("<http://e/Éa>", term("p"), "<http://e/%C3%89b>", 0.9)])
    assert result.decisions.row(0)[:3] == ("<http://e/%C3%89a>", term("p"), "<http://e/Éb>")


@given(st.lists(st.tuples(strategies.triples, strategies.scores, st.sampled_from([None, "urn:s", "urn:s2"]))))
def test_a_batch_keeps_the_name_that_ledgers_know_it_by(statements):
    rows = read_candidates([(*one, score, source) for one, score, source in statements * 2])
    lines = rows.select(pl.concat_str(*terms.TRIPLE, "confidence", "source", separator=" ", ignore_nulls=True))
    with in_parts(3):
        name = Proposals.split(rows).name
    assert name == hashlib.sha256("\n".join(sorted(set(lines.to_series()))).encode()).hexdigest()[:16]


@given(
    st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([0, 1, 2**40]), st.sampled_from([-1, 2**50])), min_size=2)
)
def test_rows_are_numbered_in_sorted_order_whatever_their_range(rows):
    number, example = numbered(*np.array(rows).T)
    distinct = sorted(set(rows))
    assert (number.tolist(), example.tolist()) == (list(map(distinct.index, rows)), list(map(rows.index, distinct)))


def test_only_the_best_links_of_a_mention_are_read(world):
    ident = "<http://www.w3.org/2005/11/its/rdf#taIdentRef>"
    links = [(f"<urn:m:{end}>", ident, term(f"{end}{n}"), 1e-5) for end in "ab" for n in range(6000)]
    best = [("<urn:m:a>", ident, term("new"), 0.97), ("<urn:m:b>", ident, term("city1"), 0.97)]
    result = kgpop.populate(world, [("<urn:m:a>", term("birthPlace"), "<urn:m:b>", 0.97), *links, *best])
    assert accepted(result) == {"new birthPlace city1"}


def test_a_loop_breaks_an_asymmetry_with_or_without_company():
    store = store_of(":r a owl:AsymmetricProperty, owl:ReflexiveProperty . :x :r :y .")
    for more in ([], ["a s a 0.9"]):
        result = kgpop.populate(store, proposed("a r a 0.99", *more), dry_run=True)
        assert decided(result)["a r a"]["clue"] == "r never holds both ways"
        assert triple("a r a") not in result.accepted


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_long_file_of_bare_iris_is_read_as_short_ones_are(world, suffix):
    rows = [(f"{EX}q{n}", f"{EX}team", f"{EX}team{n % 9}", "0.95") for n in range(160)]
    rows[3:7] = [
        (f"{EX}city1", f"{EX}population", f"{EX}x", "0.9"),
        (f"{EX}q1", f"{EX}plays for", f"{EX}team5", "0.9"),
        ("p1", f"{EX}team", f"{EX}team77", "0.9"),
        (f"{EX}q2", f"{EX}team", f"{EX}team5", "high"),
    ]
    table, path = pl.DataFrame(rows, [*terms.TRIPLE, "confidence"], orient="row"), f"rows.{suffix}"
    table.write_csv(path) if suffix == "csv" else table.write_ndjson(path)
    options = {"dry_run": True, "map": {f"{EX}plays for": "team"}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resolver, "SHORT", 1000)
        expected = kgpop.populate(world, path, **options).decisions
    with in_parts(50):
        assert kgpop.populate(world, path, **options).decisions.equals(expected)
