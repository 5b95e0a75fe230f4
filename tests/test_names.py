import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop.candidates import entities
from kgpop.shapes.names import Name, plain_keys
from kgpop.shapes.vocabulary import RDF, RDFS
from tests.world import EX, accepted, decided, facts, store_of, term

SCHEMA = """
:blaise :birthPlace :rouen ; :likes :rouen ; :speaks :French_language ; a :Person . :rouen a :City .
:Person a owl:Class ; owl:disjointWith :City . :Place a owl:Class . :City rdfs:subClassOf :Place .
:birthPlace rdfs:domain :Person . :employs a owl:ObjectProperty ; owl:inverseOf :worksFor . :blaise :worksFor :crown .
:founded a owl:DatatypeProperty ; rdfs:label "year of founding" ; rdfs:range xsd:gYear .
:ada :likes :rouen .
"""
NAMES = ["Saint-Étienne", "O'Hare", "AT&T", "Beatles", "Acme Inc.", "Auron (comics)", "C++", "Paris", "Paris (band)", "Austin, Texas", "Nord (Ghost album)", "Bacon sandwich"]  # fmt: skip
SPELLINGS = {
    "SAINT ETIENNE": "Saint-Étienne",
    "Saint\u2011E\u0301tienne": "Saint-Étienne",
    "Saint-Ã‰tienne": "Saint-Étienne",
    "“O’Hare”": "O'Hare",
    "AT&amp;T": "AT&T",
    "The\u00a0Beatles": "Beatles",
    "ACME": "Acme Inc.",
    "Acme, Incorporated": "Acme Inc.",
    "Auron": "Auron (comics)",
    "Auron (comics": "Auron (comics)",
    "Paris": "Paris",
    "Nord album": "Nord (Ghost album)",
    "Bacon sandwiches": "Bacon sandwich",
    **dict.fromkeys(["C", "Acme GmbH", "Auron (river)", "Austin", "Beatle"]),
}
NEW = {"new_entities": EX}


def judged(rows, graph="", **options):
    rows = [(*row, 0.9) if len(row) == 3 and isinstance(row, tuple) else row for row in rows]
    return kgpop.populate(store_of(SCHEMA + graph), rows, dry_run=True, **options)


def reason(row, graph="", **options):
    return judged([row], graph, **options).decisions["reason"].item()


@pytest.mark.parametrize("has_labels", [True, False])
def test_other_spellings_find_their_entity(backend, has_labels):
    iris = {name: term(f"e{n}" if has_labels else name.replace(" ", "_")) for n, name in enumerate(NAMES)}
    said = "".join(f"{iri} :near :rouen {f'; rdfs:label {name!r}' * has_labels} ." for name, iri in iris.items())
    rows = [{"s": "ada", "p": "likes", "o": name, "text": name} for name in SPELLINGS]
    with kgpop.Gate(backend(SCHEMA + said)) as gate:
        found = {row["text"]: gate.judge([row]).decisions["object"].item() for row in rows}
    assert {name: iri for name, iri in found.items() if iri[0] == "<"} == {
        name: iris[meant] for name, meant in SPELLINGS.items() if meant
    }


def test_an_endpoint_too_large_to_index_is_asked_for_exact_names(jena_url, monkeypatch):
    monkeypatch.setattr(entities, "MOST_INDEXED_TRIPLES", 0)
    kgpop.Connection(jena_url).open().update(
        f'INSERT DATA {{ <{EX}a> <{EX}likes> <{EX}New_York> ; {RDFS.label} "Ada"@en }}'
    )
    assert set(decided(kgpop.populate(jena_url, [("ADA", "likes", "new york")], dry_run=True))) == {"a likes New_York"}


@given(
    st.lists(
        st.sampled_from(["The", "a", "An", "Co", "co.", "S.A.", "Inc", "Acme", "O'Neil", "x-Ray", " ", " ", ".", "-"]),
        max_size=6,
    )
)
def test_the_quick_keys_are_those_of_the_parser(words):
    name = "".join(words)
    if key := plain_keys(pl.Series([name], dtype=pl.String)).item():
        assert {Name.parse(name).whole, Name.parse(name).core} == {key}


def test_a_sentence_or_a_type_picks_among_namesakes():
    graph = ':a rdfs:label "Auburn (singer)" ; a :Person . :b rdfs:label "Auburn, Alabama" ; a :City .'
    row = {"s": "ada", "p": "likes", "o": "Auburn", "score": 0.9}
    assert "could be any of several" in reason(row, graph)
    assert accepted(judged([row | {"text": "Ada likes Auburn in Alabama."}], graph)) == {"ada likes b"}
    assert accepted(judged([row | {"object_type": "PLACE"}], graph)) == {"ada likes b"}


def test_twins_are_one_entity():
    graph = ':a rdfs:label "Lyon" ; :near :rouen ; owl:sameAs :c . :b rdfs:label "Lyon" ; owl:sameAs :c .'
    assert accepted(judged([("ada", "likes", "Lyon")], graph)) == {"ada likes a"}


def test_a_name_that_was_cut_at_its_comma_is_rejoined():
    graph = ':a rdfs:label "Albany, Georgia" . :b rdfs:label "Georgia, Rouen" . :c rdfs:label "Albany" .'
    assert accepted(judged([("Albany", "likes", "Georgia, Ada")], graph)) == {"a likes ada"}
    assert accepted(judged([("Albany", "likes", "Georgia, Rouen")], graph)) == {"c likes b"}


def test_a_word_that_goes_without_saying_is_supplied():
    graph = "".join(f":p{n} :speaks :{name}_language ." for n, name in enumerate(["Dutch", "Greek", "Latin"]))
    assert accepted(judged([("ada", "speaks", "Greek")], graph)) == {"ada speaks Greek_language"}


def test_browser_spellings_of_an_iri():
    graph = "<http://db.org/resource/Lyon> :near :rouen ."
    rows = [("https://example.org/ada", "likes", "https://db.org/page/Lyon")]
    assert judged(rows, graph).accepted == [(term("ada"), term("likes"), "<http://db.org/resource/Lyon>")]


@pytest.mark.parametrize(
    ("row", "meant"),
    [
        (("crown", "EMPLOYS", "ada"), "ada worksFor crown"),
        (("rouen", "is birth place of", "ada"), "ada birthPlace rouen"),
        (("crown", "Year of founding", "1999"), 'crown founded "1999"^^<http://www.w3.org/2001/XMLSchema#gYear'),
        (("ada", "Wohnort", "rouen"), "ada P551 rouen"),
    ],
)
def test_relations_match_through_the_ontology(row, meant):
    graph = ':home <http://wikiba.se/ontology#directClaim> :P551 ; <http://www.w3.org/2004/02/skos/core#altLabel> "Wohnort"@de .'
    assert accepted(judged([row], graph)) == {meant}


def test_of_two_relations_with_one_name_only_a_far_commoner_one_wins():
    other = "<http://other.org/likes>"
    assert "could be" in reason(("ada", "likes", "crown"), f":a {other} :b .")
    graph = f":a {other} :b ." + "".join(f":p{n} :likes :b ." for n in range(20))
    assert set(decided(judged([("ada", "likes", "crown")], graph))) == {"ada likes crown"}


@pytest.mark.parametrize(
    ("name", "content"),
    [("map.csv", "Name;Relation;Inverse\nadores;likes;\ncradle;birthPlace;yes\n"), ("map.tsv", f"adores\t{EX}likes\ncradle\t^birthPlace\n"), ("map.json", '{"adores": "likes", "cradle": "^birthPlace"}')],
)  # fmt: skip
def test_a_map_gives_synonyms_and_inverses(file, name, content):
    result = judged([("ada", "ADORES", "crown"), ("rouen", "cradle", "ada")], map=file(name, content))
    assert accepted(result) == {"ada likes crown", "ada birthPlace rouen"}
    with pytest.raises(kgpop.InputError, match=f"{name}, line .: lacks matches none"):
        judged([], map=file(name, content.replace(f"{EX}likes", "likes").replace("likes", "lacks")))


@pytest.mark.parametrize(
    "value",
    ["N/A", "unknown", "NULL", "[not mentioned in the text]", "?", "Place", "person", "birthPlace", "likes", "1815", "He", "this album", f"{EX}City"],
)  # fmt: skip
def test_what_is_no_individual_is_never_made_one(value):
    result = judged([("ada", "birthPlace", value), (value, "birthPlace", "rouen")], **NEW)
    assert result.summary["failed"]["names"] == 2


@pytest.mark.parametrize(
    "row", [(term("City"), RDFS.subClassOf, term("Person")), ("likes", "domain", "Person"), (term("likes"), RDF.type, "owl:FunctionalProperty"), ("Person", "disjoint with", "Place")]
)  # fmt: skip
def test_candidates_do_not_edit_the_ontology(row):
    assert sum(judged([row], **NEW).summary["failed"].values()) == 1


def test_a_new_entity_is_made_once_with_its_class():
    spellings = ["NEW YORK", '"New York"', "new_york", "New\u00a0York"]
    rows = [{"s": "ada", "p": "likes", "o": name, "object_type": "CITY", "score": 0.9} for name in spellings]
    rows.append({"s": "Grace", "p": "likes", "o": "rouen", "subject_type": "Admiral", "score": 0.9})
    store = store_of(SCHEMA)
    result = kgpop.populate(store, rows, **NEW)
    assert facts(store) - facts(store_of(SCHEMA)) == {
        (term("ada"), term("likes"), term("New_York")),
        (term("New_York"), RDFS.label, '"New York"'),
        (term("New_York"), RDF.type, term("City")),
        (term("Grace"), term("likes"), term("rouen")),
        (term("Grace"), RDFS.label, '"Grace"'),
    }
    kgpop.undo(store, result.run)
    assert facts(store) == facts(store_of(SCHEMA))


def test_a_class_is_given_only_where_the_ontology_and_the_shapes_allow_it(file):
    def classes(relation, shape):
        row = {"s": "Grace", "p": relation, "o": "rouen", "subject_type": "City", "score": 0.9}
        result = judged([row], shapes=file("shapes.ttl", f":S a sh:NodeShape ; {shape} ."), **NEW)
        assert result.accepted
        return result.change.new.filter(predicate=RDF.type)["object"].to_list()

    assert classes("likes", "sh:targetSubjectsOf :likes ; sh:or ([ sh:class :Place ] [ sh:in (:ada :blaise) ])") == [
        term("City")
    ]
    assert classes("likes", "sh:targetClass :City ; sh:property [ sh:path :mayor ; sh:minCount 1 ]") == []
    assert classes("birthPlace", "sh:targetClass :City ; sh:nodeKind sh:IRI") == []


def test_a_gate_knows_the_entities_that_it_has_made():
    with kgpop.Gate(store_of(SCHEMA)) as gate:
        gate.populate([("ada", "likes", "São Paulo", 0.9)], **NEW)
        assert gate.populate([("ada", "likes", "SAO PAULO", 0.9)], **NEW).summary["known"] == 1


@pytest.mark.parametrize(
    ("known", "name", "is_made"),
    [
        ("Addis Ababa City Hall", "Addis Abiba City Hall", False),
        ("Quine Tapes Volume 1", "The Quine Tapes: Volume I", False),
        ("Ada B. Byron", "Ada Byron", False),
        ("Elizabeth II", "Queen Elizabeth II", False),
        ("Amatriciana sauce", "Amatriciana", False),
        ("University of Cambridge", "Cambridge University", False),
        ("Maple Ridge, Alpena County, Michigan", "Maple Ridge, Michigan", False),
        ("Madison County, Ohio", "Madison County, Indiana", True),
        ("New York Times", "New York", True),
        ("Gdynia", "FC Gdynia", True),
        ("Henry VII of England", "Henry VIII of England", True),
        ("Maria Gomez", "Mario Gomez", True),
        ("Vitamin B", "Vitamin A", True),
    ],
)
def test_a_likely_variant_of_a_name_is_not_made_a_second_entity(known, name, is_made):
    beside_the_graphs = judged([("ada", "likes", name)], f':a rdfs:label "{known}" .', **NEW)
    beside_a_new_one = judged([("ada", "likes", name), ("blaise", "likes", known)], **NEW)
    assert beside_the_graphs.summary["failed"]["names"] == beside_a_new_one.summary["failed"]["names"] == (not is_made)
