"""The clues about values, classes, order and links, mined or declared."""

import re

import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

import kgpop
from kgpop.selection import best_set
from kgpop.shapes.terms import local_name
from kgpop.shapes.values import value_of
from kgpop.shapes.vocabulary import OWL, RDF, SH
from tests.scenes import BREAKING_OWL, DATATYPES, IMPOSSIBLE, OWL_SCENE, PEOPLE, day, typed
from tests.world import ROOT, WORLD, accepted, decided, facts, proposed, store_of

GRAPH = PEOPLE + OWL_SCENE + DATATYPES
COUPLES = "".join(
    f":a{n} :wed :b{n} . :b{n} :wed :a{n} . :k{n} :rules :l{n} . :l{n} :ruler :k{n} ." for n in range(120)
)


@pytest.fixture(scope="module", params=["mined", "read"])
def gate(request, tmp_path_factory):
    store, path = store_of(GRAPH), tmp_path_factory.mktemp("shapes") / "shapes.ttl"
    kgpop.mine(store).save(path)
    with kgpop.Gate(store, path if request.param == "read" else None) as opened:
        assert opened._shapes.other.is_empty()
        yield opened


def one(gate, line, score=0.99):
    (row,) = decided(gate.judge(proposed(f"{line} {score}"))).values()
    return row


def chosen(gate, *lines):
    """The places of the lines that are accepted."""
    rows = proposed(*lines)
    taken = set(gate.judge(rows, min_confidence=0).accepted)
    return [n for n, row in enumerate(rows) if row[:3] in taken]


def results(store, shapes):
    """pySHACL's own."""
    data = rdflib.Graph().parse(
        data=store.dump(format=ox.RdfFormat.N_TRIPLES, from_graph=ox.DefaultGraph()), format="nt"
    )
    report = pyshacl.validate(data, shacl_graph=rdflib.Graph().parse(data=shapes))[1]
    parts = (rdflib.SH.focusNode, rdflib.SH.sourceShape, rdflib.SH.resultSeverity, rdflib.SH.sourceConstraintComponent)
    return {
        tuple(report.value(result, part).n3() for part in parts) for result in report.objects(None, rdflib.SH.result)
    }


@pytest.mark.parametrize("line", IMPOSSIBLE)
def test_the_impossible_is_excluded(gate, line):
    row = one(gate, line)
    assert row["decision"] == "rejected"
    assert IMPOSSIBLE[line] in row["clue"]


@pytest.mark.parametrize(
    "line",
    [
        f"x height {typed(1.7, 'double')}",
        f"x born {typed(1850, 'gYear')}",
        f"x born {day(1905)}",
        "x home town1",
        "x parent p199",
        f"x {RDF.type} Firm",
        "bob spouse ann",
        "anna worksFor acme",
        "fay mother cat",
        "a partOf d",
        f"car age {typed(149, 'integer')}",
        'car code "XYZ"',
    ],
)
def test_the_ordinary_is_accepted(gate, line):
    assert one(gate, line)["decision"] == "accepted"


@pytest.mark.parametrize("line", [f"x height {typed(2.72, 'decimal')}", f"x born {typed('-0384', 'gYear')}"])
def test_a_record_is_only_doubted(gate, line):
    assert (one(gate, line)["decision"], one(gate, line, 0.85)["decision"]) == ("accepted", "rejected")
    assert "its value is out of range, as a usual" in one(gate, line)["reason"]


def test_the_graphs_own_errors_widen_no_range_and_erase_no_order():
    errors = f":e1 :height 180.0 . :e2 :height -1.7 . :e3 :born {day(1900)} ; :died {day(1800)} ."
    with kgpop.Gate(store_of(f"{PEOPLE} {errors} :x :born {day(1850)} .")) as gate:
        for line in (f"x height {typed(17.5, 'decimal')}", f"x height {typed(-1.6, 'decimal')}", f"x died {day(1840)}"):
            assert one(gate, line)["clue"]


def test_order_holds_with_the_graph_and_among_candidates(gate):
    assert chosen(gate, f"x born {day(1850)} 0.99", f"x died {day(1800)} 0.9") == [0]
    assert chosen(gate, f"x born {day(1850)} 0.9", f"x died {day(1800)} 0.99") == [1]
    assert chosen(gate, f"x born {day(1850)} 0.9", f"x died {typed(1850, 'gYear')} 0.99") == [0, 1]
    assert chosen(gate, f"x born {day(1850)} 0.99", f"y born {day(1800)} 0.99", "y parent x 0.7") == [0, 1]
    with kgpop.Gate(store_of(PEOPLE + ":x :parent :p100 .")) as other:
        assert one(other, f"x born {day(1790)}")["lost_to"].startswith("<http://example.org/p100>")


def test_amounts_that_never_come_near_have_no_order():
    mined = kgpop.mine(store_of("".join(f":t{n} :floors {n % 9} ; :visitors {900 + n} ." for n in range(200))))
    assert "order" not in mined.summary["hard"]
    mined = kgpop.mine(store_of("".join(f":t{n} :least {7 * n} ; :most {7 * n + 1 + n % 9} ." for n in range(200))))
    assert mined.summary["hard"]["order"] == 1


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (typed("-0384", "gYear"), typed("-0322", "gYear")),
        (typed("1999-12", "gYearMonth"), typed("2000-01-01", "date")),
        (typed("2000-02-29", "date"), typed("2000-03-01T00:00:00", "dateTime")),
        (typed("2000-01-01T12:00:00+05:30", "dateTime"), typed("2000-01-01T07:00:00Z", "dateTime")),
        (typed("1999-05:00", "gYear"), typed("10000", "gYear")),
        (typed("9", "int"), typed("1e1", "double")),
    ],
)
def test_values_compare_across_datatypes(earlier, later):
    assert value_of(later).is_after(value_of(earlier))
    assert not value_of(earlier).is_after(value_of(later))


@pytest.mark.parametrize("line", BREAKING_OWL)
def test_the_ontology_is_kept(gate, line):
    row = one(gate, line)
    assert row["clue"]
    assert (row["lost_to"] and " ".join(map(local_name, row["lost_to"].split()))) == BREAKING_OWL[line]


@pytest.mark.parametrize(
    "line",
    [
        f"car age {typed(150, 'integer')}",
        f"car age {typed(-1, 'integer')}",
        f"car age {typed(2.5, 'decimal')}",
        f"car vip {typed(-5, 'integer')}",
        'car seats "many"',
        'car code "ABCD"',
        'car code "ab"',
        'car owner "Acme"',
    ],
)
def test_declared_datatypes_are_kept(gate, line):
    assert one(gate, line)["clue"]


def test_candidates_break_the_ontology_with_each_other(gate):
    assert chosen(gate, "x spouse y 0.9", "y spouse x 0.9", "y spouse z 0.7") == [0, 1]
    assert chosen(gate, "x raised y 0.8", "y adopted x 0.99") == [1]
    assert chosen(gate, "x worksFor f 0.8", "g employs x 0.99") == [1]
    assert chosen(gate, "d partOf x 0.99", "x partOf y 0.8", "a hasPart y 0.99") == [0, 2]
    assert chosen(gate, "x worksFor f 0.99", "y worksFor g 0.99", f"x {OWL.sameAs} y 0.7") == [0, 1]
    assert chosen(gate, "x mother m 0.99", "x mother n 0.8", f"x {RDF.type} Girl 0.99") == [0, 2]
    assert chosen(gate, f"x {RDF.type} Firm 0.8", f"x born {day(1800)} 0.99") == [1]


@pytest.mark.parametrize("rounds", [1, 20])
def test_a_tangle_of_cycles_ends_without_one(gate, monkeypatch, rounds):
    monkeypatch.setattr(best_set, "_ROUNDS", rounds)
    lines = [f"n{a} partOf n{(a + step) % 13} {0.99 - a / 50 - step / 9}" for a in range(13) for step in (1, 2, 5)]
    links = {(subject, value) for subject, _, value in gate.judge(proposed(*lines), min_confidence=0).accepted}
    assert len(links) > 15
    while ends := {link for link in links if link[1] not in {subject for subject, _ in links}}:
        links -= ends
    assert not links


def test_a_mirror_is_mined_and_limits_hold_across_it():
    with kgpop.Gate(store_of(COUPLES + ":x :wed :y . :k :rules :l .")) as gate:
        assert one(gate, "y wed x", 0.6)["decision"] == one(gate, "l ruler k", 0.6)["decision"] == "accepted"
        assert "counting the reverse of wed" in one(gate, "y wed z")["clue"]
        assert "counting the reverse of" in one(gate, "l ruler j")["clue"]


def test_a_declared_symmetric_relation_may_be_stored_one_way():
    graph = ":near a owl:SymmetricProperty ." + "".join(f":a{n} :near :b{n} ." for n in range(120))
    with kgpop.Gate(store_of(graph)) as gate:
        assert one(gate, "b1 near a1", 0.7)["decision"] == "accepted"


@pytest.mark.parametrize(
    ("axiom", "kept", "broken", "line"),
    [
        (":r a owl:FunctionalProperty .", ":s{n} :r :a .", ":s{n} :r :a, :b .", "s99 r c"),
        (":r a owl:IrreflexiveProperty .", ":s{n} :r :a .", ":s{n} :r :s{n} .", "x r x"),
        (":r a owl:AsymmetricProperty . :b :r :c .", ":s{n} :r :a .", ":s{n} :r :a . :a :r :s{n} .", "c r b"),
        (":r rdfs:range xsd:integer .", ":s{n} :r 1 .", ':s{n} :r "one" .', 'x r "two"'),
        (
            ":r rdfs:domain :A . :A owl:disjointWith :B . :x a :B .",
            ":s{n} a :A ; :r :a .",
            ":s{n} a :B ; :r :a .",
            "x r a",
        ),
    ],
)
def test_a_declaration_stays_hard_until_it_is_plainly_abandoned(axiom, kept, broken, line):
    for breaking, is_hard in ((30, True), (80, False)):
        graph = axiom + "".join((broken if n < breaking else kept).format(n=n) for n in range(100))
        with kgpop.Gate(store_of(graph)) as gate:
            assert bool(one(gate, line)["clue"]) == is_hard


def test_mine_lists_what_it_does_not_enforce():
    axioms = """:A rdfs:subClassOf [ owl:onProperty :r ; owl:someValuesFrom :B ],
        [ owl:onProperty :r ; owl:maxQualifiedCardinality 1 ; owl:onClass :B ] . :r owl:propertyChainAxiom (:p :q) ."""
    mined = kgpop.mine(store_of(f":a :r :b . {axioms}"))
    assert mined.unenforced == {"owl:maxQualifiedCardinality": 1, "owl:propertyChainAxiom": 1, "owl:someValuesFrom": 1}
    assert "1 owl:someValuesFrom" in mined.notes[0]


def test_one_wrong_fact_and_a_time_stamp_erase_no_exclusion():
    entities = {
        name for fact in facts(store_of(WORLD)) for name in fact[::2] if name[0] == "<" and "Person" not in name
    }
    hard = kgpop.mine(store_of(WORLD)).summary["hard"]
    for more in (":p1 :team :land1 .", "".join(f'{name} :modified "today" .' for name in entities)):
        store = store_of(WORLD + more)
        assert all(kgpop.mine(store).summary["hard"][kind] >= hard[kind] for kind in list(hard)[:3])
        assert kgpop.populate(store, proposed("x team land2 0.99")).decisions["clue"].count() == 1


def test_a_small_graph_whose_things_share_relations_has_exclusions():
    graph = "".join(f":hero{n} :home :planet{n % 20} ; :eyes {n % 4} ; :in :film{n % 6} ." for n in range(40))
    graph += "".join(f":planet{n} :moons {n % 3} ; :in :film{n % 6} . :ship{n} :pilot :hero{n} ." for n in range(20))
    assert len(store_of(graph)) == 180
    result = kgpop.populate(store_of(graph), proposed("planet1 home planet2 0.99", "x home hero1 0.99"))
    assert result.decisions["clue"].count() == 2


def test_pyshacl_accepts_the_shapes_and_agrees_with_validate():
    mined = kgpop.mine(store_of(GRAPH + COUPLES))
    assert pyshacl.validate(rdflib.Graph(), shacl_graph=rdflib.Graph().parse(data=mined.turtle), meta_shacl=True)[0]
    errors = "".join(" ".join(proposed(f"{line} 1")[0][:3]) + " ." for line in [*IMPOSSIBLE, *BREAKING_OWL])
    store = store_of(
        f"{GRAPH} {COUPLES} {errors} :a1 :wed :b2 . :car :age 2.5, 200 ; :code 'ab' . :p1 :died 'x', {day(1)} .".replace(
            day(1), day("0001")
        )
    )
    found = kgpop.validate(store, mined).results
    assert set(found.select("focus", "shape", "severity", "component").rows()) == results(store, mined.turtle)
    kinds = set(re.findall(r'kgp:clue "(.*?)"', mined.turtle))
    assert len(kinds) == 10
    assert all(found["shape"].str.contains(f"-{kind}-").any() for kind in kinds)


@pytest.mark.parametrize(
    ("old", "new", "rejected"),
    [
        ('sh:maxInclusive "5.9"', 'sh:maxInclusive "50"', None),
        ('sh:maxInclusive "5.9"', 'sh:maxInclusive "9"', "at most 9"),
        ('kgp:clue "range" ;', 'kgp:clue "range" ; sh:deactivated true ;', None),
        ('kgp:clue "range" ;', 'kgp:clue "range" ; sh:message "Too tall" ;', "Too tall"),
        ('sh:maxInclusive "5.9"', 'sh:maxLength 3 ; sh:maxInclusive "50"', "Node"),
    ],
)
def test_edits_to_a_rule_take_effect(file, old, new, rejected):
    store = store_of(PEOPLE)
    shapes = file("shapes.ttl", kgpop.mine(store).turtle.replace(old, new))
    (clue,) = kgpop.populate(store, proposed(f"x height {typed(17.5, 'decimal')} 0.99"), shapes=shapes).decisions[
        "clue"
    ]
    assert rejected in clue if rejected else clue is None


@pytest.mark.parametrize("version", [1, 2])
def test_stored_shapes_still_work(version):
    with kgpop.Gate(store_of(WORLD if version == 1 else GRAPH), ROOT / f"tests/stored/shapes-{version}.ttl") as gate:
        assert gate._shapes.other.is_empty()
        assert "is an entity" in one(gate, f'x {"birthPlace" if version == 1 else "home"} "1879"')["clue"]


def test_a_mined_file_gives_the_decisions_that_mining_does(gate):
    rows = proposed(*(f"{line} 0.9" for line in [*IMPOSSIBLE, *BREAKING_OWL, "firm2 likes p1", "p1 home town9"]))
    assert gate.judge(rows).decisions.equals(kgpop.populate(store_of(GRAPH), rows).decisions)


def test_a_second_run_writes_nothing():
    store, rows = (
        store_of(PEOPLE),
        proposed(*(f"x{n} height {typed(size, 'decimal')} 0.99" for n, size in enumerate((5.5, 9.5)))),
    )
    assert [kgpop.populate(store, rows).written for _ in range(2)] == [1, 0]


NAMES = st.sampled_from(["ann", "anna", "bob", "dan", "a", "c", "x", "y"])
LINKS = st.sampled_from(
    [
        "spouse",
        "raised",
        "adopted",
        "worksFor",
        "employs",
        "ceoOf",
        "mother",
        "partOf",
        "hasPart",
        "loves",
        "hates",
        OWL.sameAs,
    ]
)
LINES = st.builds("{} {} {}".format, NAMES, LINKS, NAMES) | NAMES.map(lambda name: f"{name} {RDF.type} Girl")


@pytest.fixture(scope="module")
def owl_shapes():
    return kgpop.mine(store_of(OWL_SCENE)).turtle


@settings(max_examples=30)
@given(st.lists(st.tuples(LINES, st.integers(50, 99)), max_size=12))
def test_a_run_adds_no_violation(owl_shapes, lines):
    store = store_of(OWL_SCENE)
    result = kgpop.populate(store, proposed(*(f"{line} 0.{score}" for line, score in lines)), min_confidence=0)
    assert result.written == len(accepted(result))
    assert not {row for row in results(store, owl_shapes) if row[2] == SH.Violation}
