"""Shapes that people write or edit."""

import pyshacl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop.shapes.vocabulary import XSD
from tests import strategies
from tests.world import PREFIXES, WORLD, accepted, decided, proposed, store_of

RIVALS = proposed("x p a 0.95", "x p b 0.85")


@pytest.fixture
def gate(file):
    def run(shapes, rows, graph=":s :p :o ."):
        return kgpop.populate(
            store_of(graph), rows, shapes=[file(f"{n}.ttl", text) for n, text in enumerate(shapes.split("|"))]
        )

    return run


@pytest.mark.parametrize(
    "shape",
    [
        ":S sh:targetSubjectsOf :p ; sh:path :p ; sh:maxCount 1 .",
        "<#S> a sh:NodeShape ; sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; sh:maxCount 1 ; sh:nodeKind sh:IRI ] .",
        ":S sh:targetNode :x ; sh:property [ sh:path :p ; sh:maxCount 1 ] .",
        ":S sh:targetSubjectsOf :p ; sh:node :T . | :T sh:property [ sh:path :p ; sh:maxCount 1 ] .",
    ],
)
def test_a_limit_in_any_form_keeps_the_better_candidate(gate, shape):
    assert accepted(gate(shape, RIVALS)) == {"x p a"}


def test_files_combine_and_max_count_zero_is_an_exclusion(gate):
    shapes = ":S sh:targetSubjectsOf :p ; sh:path :p ; sh:maxCount 1 . | :T sh:targetObjectsOf :p ; sh:path :q ; sh:maxCount 0 ."
    assert accepted(gate(shapes, [*RIVALS, *proposed("a q z 0.99")])) == {"x p b", "a q z"}


@pytest.mark.parametrize("target", ["sh:targetSubjectsOf :p", "sh:targetNode :x"])
def test_a_soft_clue_counts_against_without_forbidding(gate, target):
    shape = f":S {target} ; sh:path :q ; sh:in () ; sh:severity sh:Warning . :T sh:targetSubjectsOf :q ; sh:path :q ; sh:maxCount 9 ."
    for score, decision in ((0.85, "rejected"), (0.99, "accepted")):
        row = decided(gate(shape, proposed(f"x q y {score}"), ":x :p :o ."))["x q y"]
        assert (row["decision"], row["confidence"] < score) == (decision, True)


@pytest.mark.parametrize("edit", ["sh:deactivated true ;", "delete", "sh:Warning"])
def test_edits_to_mined_shapes_take_effect(world, file, edit):
    blocks, rows = kgpop.mine(world).turtle.split("\n\n"), proposed("p1 birthPlace city2 0.99")
    assert not accepted(kgpop.populate(world, rows, shapes=file("mined.shacl", "\n\n".join(blocks))))
    (n,) = (n for n, block in enumerate(blocks) if "birthplace-subject-limit" in block)
    edits = {"delete": "", "sh:Warning": blocks[n].replace("sh:Violation", edit)}
    blocks[n] = edits.get(edit, blocks[n].replace("sh:maxCount", f"{edit} sh:maxCount"))
    assert accepted(kgpop.populate(world, rows, shapes=file("edited.shacl", "\n\n".join(blocks))))


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        ("sh:class :City", "paris", "bob"),
        ("sh:datatype xsd:string", '"a"', '"a"@en'),
        ('sh:pattern "^[0-9]+$"', '"12"', '"x"'),
        ("sh:node [ sh:property [ sh:path (:in :in) ; sh:hasValue :europe ] ]", "paris", "bob"),
    ],
)
def test_other_shacl_rejects_and_lets_the_second_choice_in(gate, constraint, good, bad):
    graph = ":paris a :Capital ; :in :france . :france :in :europe . :Capital rdfs:subClassOf :City . :old :p :bob ."
    shape = f":S sh:targetSubjectsOf :p ; sh:path :p ; sh:maxCount 1 ; {constraint} ."
    result = gate(shape, proposed(f"x p {bad} 0.99", f"x p {good} 0.85", "old q z 0.9"), graph)
    assert accepted(result) == {f"x p {good}", "old q z"}
    assert decided(result)[f"x p {bad}"]["reason"].startswith("it breaks a shape")


def test_a_triple_that_makes_its_node_a_target_is_blamed(gate):
    shape = ":S sh:targetSubjectsOf :p ; sh:property [ sh:path :name ; sh:minCount 1 ] ."
    assert accepted(gate(shape, proposed("x p a 0.9", "x q a 0.85", "y p a 0.9", 'y name "Y" 0.9'))) == {
        "x q a",
        "y p a",
        'y name "Y"',
    }


def test_a_breach_far_from_the_triple_is_found(gate):
    shape = ":S sh:targetNode :s ; sh:path (:p :q :r) ; sh:maxCount 0 ."
    assert accepted(gate(shape, proposed("m r z 0.9", "n r z 0.85", "k r z 0.95"), ":s :p :o . :o :q :m .")) == {
        "n r z",
        "k r z",
    }


def test_an_old_violation_may_not_grow(gate):
    shape = ":S sh:targetClass :C ; sh:property [ sh:path :p ; sh:maxCount 1 ] ."
    assert not accepted(gate(shape, RIVALS, ":x a :C ; :p :c, :d ."))


def test_a_plain_key_shape_also_holds_for_literals(gate):
    shape = ":S sh:targetObjectsOf :isbn ; sh:path [ sh:inversePath :isbn ] ; sh:maxCount 1 ."
    assert accepted(gate(shape, proposed('x isbn "1" 0.9', 'y isbn "2" 0.9'), ':s :isbn "1" .')) == {'y isbn "2"'}


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        (
            ":S sh:targetSubjectsOf :p ; sh:path :p ; sh:maxcount 1 .",
            "sh:maxcount is not SHACL Core.*did you mean sh:maxCount",
        ),
        (":S sh:targetSubjectsOf :p ; sh:target [] .", "sh:target is not SHACL Core"),
        (':S sh:targetSubjectsOf :p ; sh:path :p ; sh:maxCount "many" .', "pySHACL cannot use"),
        (":a :b :c .", "no SHACL shapes"),
        ("<urn:e> kgp:formatVersion 3 .", "newer kgpop"),
        ('<urn:e> kgp:formatVersion 1 ; kgp:number "x" .', "damaged"),
    ],
)
def test_what_cannot_be_enforced_is_an_error(gate, shapes, cause):
    with pytest.raises(kgpop.InputError, match=cause):
        gate(shapes, RIVALS)


def test_a_shape_without_a_target_is_pointed_out(gate):
    assert "no target" in " ".join(gate(":S sh:path :p ; sh:maxCount 1 .", RIVALS).notes)


steps = st.tuples(strategies.relations, st.booleans()).map(
    lambda step: f"[ sh:inversePath {step[0]} ]" if step[1] else step[0]
)
paths = st.one_of(
    steps,
    st.lists(steps, min_size=2, max_size=3, unique=True).map(lambda one: f"[ sh:alternativePath ({' '.join(one)}) ]"),
)
rules = st.builds(
    "sh:path {} ; {}".format,
    paths,
    st.sampled_from(["sh:in ()", "sh:maxCount 0", "sh:maxCount 1", "sh:in () ; sh:nodeKind sh:IRI"]),
)
forms = st.sampled_from(
    [
        "{}",
        "sh:property [ {} ]",
        "sh:or ( [ sh:nodeKind sh:Literal ] [ {} ] )",
        "sh:or ( [ sh:nodeKind sh:Literal ] [ sh:property [ {} ] ] )",
        "sh:severity sh:Warning ; {}",
    ]
)
shapes = st.builds(
    "[] sh:target{}Of {} ; {} .".format,
    st.sampled_from(["Subjects", "Objects"]),
    strategies.relations,
    st.builds(str.format, forms, rules),
)


def results(report):
    parts = (rdflib.SH.focusNode, rdflib.SH.value, rdflib.SH.resultSeverity, rdflib.SH.sourceConstraintComponent)
    return sorted(str([report.value(one, part) for part in parts]) for one in report.objects(None, rdflib.SH.result))


@given(graph=strategies.graphs, other=strategies.graphs, written=st.lists(shapes, max_size=4))
def test_validate_finds_what_pyshacl_finds(file, graph, other, written):
    text = kgpop.mine(store_of(strategies.turtle(other)), preset="paper").turtle + PREFIXES + "\n".join(written)
    kgpop.validate(store_of(strategies.turtle(graph)), file("shapes.shacl", text)).save_report("report.ttl")
    expected = pyshacl.validate(
        rdflib.Graph().parse(data=strategies.turtle(graph)), shacl_graph=rdflib.Graph().parse(data=text)
    )[1]
    assert results(rdflib.Graph().parse("report.ttl")) == results(expected)


@pytest.mark.parametrize(
    ("options", "written"), [({}, 0), ({"only_shapes": True}, 2), ({"preset": "paper", "write": True}, 2)]
)
def test_shapes_by_hand_add_to_the_mined_clues_and_the_ontology(file, options, written):
    store = store_of(WORLD + ":isbn a owl:FunctionalProperty . :book :isbn :one .")
    shapes = file("own.ttl", ":S sh:targetSubjectsOf :age ; sh:path :age ; sh:minInclusive 0 .")
    rows = proposed("p1 birthPlace city2 0.99", "book isbn two 0.99", f'p1 age "-1"^^{XSD.integer} 0.99')
    assert kgpop.populate(store, rows, shapes=shapes, **options).written == written


def test_a_mined_file_stands_in_for_mining_even_without_its_counts(world, file):
    kept = [
        block
        for block in kgpop.mine(world).turtle.partition("# Evidence")[0].split("\n\n")
        if "birthplace-subject-limit" not in block
    ]
    assert (
        kgpop.populate(
            world, proposed("p1 birthPlace city2 0.99"), shapes=file("edited.shacl", "\n\n".join(kept))
        ).written
        == 1
    )
