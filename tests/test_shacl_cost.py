"""Hand-written SHACL reads and checks only what the candidates can change."""

import pytest

import kgpop
from kgpop.decisions import shacl_check
from kgpop.shapes.vocabulary import RDF
from tests.scenes import typed
from tests.world import WORLD, accepted, decided, proposed, store_of


@pytest.fixture
def checked(monkeypatch):
    """The number of triples in each run of pySHACL."""
    sizes, run = [], shacl_check.run_pyshacl
    monkeypatch.setattr(
        shacl_check, "run_pyshacl", lambda shapes, data, **more: sizes.append(len(data)) or run(shapes, data, **more)
    )
    return sizes


def judged(file, graph, shape, lines, **options):
    shapes = file("own.ttl", f":S {shape} .")
    return kgpop.populate(
        store_of(graph), proposed(*lines), shapes=shapes, only_shapes=True, min_confidence=0, **options
    )


def test_many_violations_take_few_runs(file, checked):
    graph = "".join(f":p{n} a :P ; :born 1950 ." for n in range(200))
    lines = [
        f"p{n} {name} {typed(year, 'integer')} 0.9" for n in range(200) for name, year in (("died", 1900 + n), ("x", 1))
    ]
    lines += [f"p{n} died {typed(3000, 'integer')} 0.8" for n in range(200)]
    result = judged(file, graph, "sh:targetClass :P ; sh:path :born ; sh:lessThan :died", lines)
    assert result.summary["rejected"] == 51
    assert len(checked) < 10


@pytest.mark.parametrize(("born", "kept"), [(0.99, "born"), (0.7, "died")])
def test_of_two_values_out_of_order_the_likelier_stays(file, born, kept):
    lines = [f"p born {typed(2, 'integer')} {born}", f"p died {typed(1, 'integer')} 0.9"]
    result = judged(file, ":p a :P .", "sh:targetClass :P ; sh:path :born ; sh:lessThan :died", lines)
    assert [name.split()[1] for name in accepted(result)] == [kept]


@pytest.mark.parametrize("most", [1, 3])
def test_a_crowded_limit_keeps_the_best(file, checked, most):
    lines = [f"p likes o{n} {0.5 + n / 500}" for n in range(200)]
    result = judged(file, ":p a :P .", f"sh:targetClass :P ; sh:path :likes ; sh:maxCount {most}", lines)
    assert accepted(result) == {f"p likes o{199 - n}" for n in range(most)}
    assert len(checked) < 6


@pytest.mark.parametrize(
    ("shape", "rejected"),
    [
        ("sh:closed true ; sh:ignoredProperties (rdf:type :birthPlace :team)", 1),
        ("sh:closed false", 0),
        (
            "sh:property [ sh:path :likes ; sh:node [ sh:property [ sh:path (:birthPlace :country) ; sh:hasValue :land1 ] ] ]",
            1,
        ),
        ("sh:property [ sh:path [ sh:oneOrMorePath :likes ] ; sh:class :Person ]", 0),
    ],
)
def test_only_the_surroundings_are_read(file, checked, shape, rejected):
    assert judged(file, WORLD, f"sh:targetNode :p1 ; {shape}", ["p1 likes p2 0.9"]).summary["rejected"] == rejected
    assert max(checked, default=0) < 12


@pytest.mark.parametrize(
    ("shape", "line"),
    [
        ("sh:path (:birthPlace :country) ; sh:maxCount 1", "city1 country land2"),
        ("sh:path :birthPlace ; sh:property [ sh:path :country ; sh:maxCount 1 ]", "city1 country land2"),
        ("sh:path :team ; sh:not [ sh:class :Banned ]", f"team1 {RDF.type} Banned"),
        (
            "sh:path :birthPlace ; sh:node [ sh:closed true ; sh:ignoredProperties (:country :population) ]",
            "city1 likes x",
        ),
        (
            'sh:sparql [ sh:select "SELECT $this WHERE { $this <http://example.org/team> ?t . ?t <http://example.org/likes> ?x }" ]',
            "team1 likes x",
        ),
    ],
)
def test_a_change_further_along_a_path_is_seen(file, shape, line):
    assert accepted(
        judged(file, WORLD, f"sh:targetNode :p1 ; {shape}", [f"{line} 0.9", "city9 country land2 0.9"])
    ) == {"city9 country land2"}


def test_what_the_time_limit_leaves_unchecked_is_not_written(file, monkeypatch):
    monkeypatch.setattr(shacl_check, "_FOCI_AT_ONCE", 5)
    lines = [f'p{n} name "{n}" 0.9' for n in range(20)]
    result = judged(
        file, ":a :b :c .", "sh:targetSubjectsOf :name ; sh:path :name ; sh:maxLength 1", lines, time_limit=0
    )
    assert 0 < result.written < 10
    assert all(len(value) == 3 for _, _, value in result.accepted)
    assert result.summary["undecided"] >= 15
    assert "--time-limit" in result.notes[0]


@pytest.mark.parametrize("target", ["sh:targetSubjectsOf :r", "sh:targetNode :x"])
@pytest.mark.parametrize("constraint", ["sh:path :r ; sh:maxCount 1", "sh:path :q ; sh:maxCount 0"])
def test_a_shapes_own_message_is_shown(file, target, constraint):
    shape = f'{target} ; {constraint} ; sh:message "Nur eins"@de, "Just one"@en'
    result = judged(file, ":x :r :a .", shape, ["x r b 0.9", "x q b 0.9"])
    (row,) = (row for row in decided(result).values() if row["decision"] == "rejected")
    assert "Just one" in row["reason"]


def test_terms_that_constrain_nothing_get_a_note(file):
    shape = "sh:targetNode :x ; sh:path :r ; sh:maxCount 0 ; sh:rule [] . :R sh:conforms true ; sh:result [ sh:focusNode :x ]"
    result = judged(file, ":a :b :c .", shape, ["x r b 0.9"])
    assert not result.written
    assert "are ignored: sh:conforms, sh:focusNode, sh:result, sh:rule" in result.notes[0]
