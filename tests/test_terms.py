"""Literals, IRIs and blank nodes arrive as they should, on every backend."""

import json
from pathlib import Path

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop.shapes.literals import is_valid
from kgpop.shapes.terms import literal
from kgpop.shapes.vocabulary import RDF, XSD
from tests.servers import Reply, proxy
from tests.world import EX, PREFIXES, WORLD, accepted, contents, decided, proposed, quads_of, store_of, term, triple

ex = rdflib.Namespace(EX)
BYTE_SIZE = ":S sh:targetSubjectsOf :size ; sh:property [ sh:path :size ; sh:datatype xsd:nonNegativeInteger ] ."


def typed(text, datatype):
    return f'"{text}"^^{XSD[datatype]}'


@pytest.mark.parametrize(
    "value",
    [
        *(
            typed(*pair)
            for pair in [("abc", "integer"), ("300", "byte"), ("-1", "nonNegativeInteger"), ("1e3", "decimal")]
        ),
        *(
            typed(*pair)
            for pair in [("2023-02-29", "date"), ("1879-03-14", "dateTime"), ("yes", "boolean"), ("٣", "int")]
        ),
        '"x"@zh-classical',
    ],
)
def test_an_ill_formed_literal_is_rejected_even_if_labelled_right(world, value):
    row = (term("x"), term("value"), value)
    result = kgpop.populate(world, [(*row, 0.99), *proposed("x birthPlace city1 0.9")], labels=[(*row, True)])
    assert accepted(result) == {"x birthPlace city1"}
    assert result.decisions.filter(decision="rejected")["reason"].item().startswith("its object ")
    assert len(result.unused_labels) == 1


@given(st.text("0123456789-+.:TZeE", max_size=12) | st.datetimes().map(lambda moment: moment.isoformat()[: moment.day]))
def test_what_counts_as_a_date_or_a_number_is_one_to_the_store(text):
    for datatype in ("date", "dateTime", "gYear", "decimal", "double", "integer"):
        if is_valid(text, XSD[datatype]):
            assert store_of("").query(f'ASK {{ BIND ({XSD[datatype]}("{text}") AS ?value) FILTER (BOUND(?value)) }}')


def test_text_becomes_a_valid_value_of_the_graphs_datatype():
    store = store_of(':a :born "1867-11-07T00:00:00Z"^^xsd:dateTime ; :height 1.5 .')
    rows = [("a", "born", "1867-11-07"), ("b", "born", "1879-03-14"), ("b", "height", "NaN"), ("c", "height", "1e3")]
    result = kgpop.populate(store, [(term(name), *rest, 0.95) for name, *rest in rows])
    assert [value for _, _, value in result.accepted] == [
        typed("1879-03-14T00:00:00Z", "dateTime"),
        typed("1000", "decimal"),
    ]
    assert (result.summary["known"], result.summary["rejected"]) == (1, 1)


def test_a_literal_keeps_its_datatype_where_the_graph_can(jena_url, file):
    turtle = ':a :size "5"^^xsd:nonNegativeInteger .'
    kgpop.Connection(jena_url).open().update(
        f"DROP ALL; INSERT DATA {{ {term('a')} {term('size')} {typed(5, 'nonNegativeInteger')} }}"
    )
    in_memory = rdflib.Graph().parse(data=PREFIXES + turtle, format="turtle")
    rows = [(term("b"), "size", "7", 0.9), (term("c"), term("price"), typed("9.90", "decimal"), 0.9)]
    expected = [(*triple("b size x")[:2], typed(7, "nonNegativeInteger")), rows[1][:3]]
    assert kgpop.populate(file("graph.ttl", turtle), rows, dry_run=True).accepted == expected
    for graph in (jena_url, in_memory):
        result = kgpop.populate(graph, rows)
        assert result.accepted == expected
        assert (
            contents(jena_url) >= set(expected)
            or in_memory.value(ex.b, ex.size).datatype == rdflib.XSD.nonNegativeInteger
        )
        assert kgpop.populate(graph, rows).summary["known"] == 2
        assert kgpop.undo(graph, result.run).removed == 2
    assert len(in_memory) == len(contents(jena_url)) == 1


def test_a_store_that_rewrites_values_causes_no_false_violation(backend, file):
    shapes = file(
        "shapes.ttl",
        BYTE_SIZE + r':T sh:targetSubjectsOf :price ; sh:path :price ; sh:in (9.90 1.50) ; sh:pattern "\\.\\d\\d$" .',
    )
    graph = backend(":a :p :b .")
    rows = [
        (term(name), term("size"), typed(size, kind), 0.9)
        for name, size, kind in (("a", 5, "nonNegativeInteger"), ("b", -5, "integer"))
    ]
    rows += [(term("a"), term("price"), typed("9.90", "decimal"), 0.9)] * graph.open().rewrites_literals
    result = kgpop.populate(graph, rows, shapes=shapes)
    assert result.written == len(rows) - 1
    assert "xsd:nonNegativeInteger" in result.decisions.filter(decision="rejected")["reason"].item().replace(
        XSD.base, "xsd:"
    )
    assert kgpop.validate(graph, shapes).conforms


def test_a_file_is_validated_as_it_is_written(file):
    graph = file("graph.ttl", ':a :size "5"^^xsd:nonNegativeInteger . :b :size 5 .')
    assert kgpop.validate(graph, file("shapes.ttl", BYTE_SIZE)).results["focus"].to_list() == [term("b")]


def test_whatever_is_written_can_be_undone(backend):
    values = [
        *(
            literal("word " * 4000),
            literal("wörd " * 4000) + "@de",
            literal("x" * 9000) + f"^^{term('own')}",
            '"x"@ar--rtl',
        ),
        *(typed("NaN", "double"), typed("INF", "float"), typed("P1Y", "duration"), typed("10:00:00", "time")),
        *(typed("9" * 30, "integer"), typed("-0044-03-15", "date"), f'"<a>b</a>"^^{RDF.XMLLiteral}', term("x" * 3000)),
    ]
    graph = backend(WORLD)
    rows = [(term(f"x{n}"), term("value"), value, 0.9, "a long source " * 1000) for n, value in enumerate(values)]
    before, result = contents(graph), kgpop.populate(graph, rows)
    assert {value for _, _, value in result.accepted} >= set(values[:2])
    assert len(contents(graph) - before) == result.written == kgpop.populate(graph, rows).summary["known"]
    assert kgpop.undo(graph, result.run).removed == result.written
    assert contents(graph) == before


def test_rdflib_gets_no_text_direction_and_keeps_its_own_iris():
    graph, film = rdflib.Graph(), rdflib.URIRef(f"{EX}Up_[film]")
    graph.add((film, rdflib.RDFS.label, rdflib.Literal("Up", lang="zh-classical")))
    result = kgpop.populate(graph, [("Up", ex.director, ex.pete, 0.9), (ex.a, ex.note, '"x"@ar--rtl', 0.9)])
    assert (result.written, graph.value(film, ex.director)) == (1, ex.pete)
    kgpop.undo(graph, result.run)
    assert len(graph) == 1


@pytest.mark.parametrize("backend", ["virtuoso"], indirect=True)
@pytest.mark.parametrize("name", ["Up", f"{EX}Up_[film]", f"<{EX}Up_[film]>", f"<{EX}Up_%5Bfilm%5D>"])
def test_an_endpoints_iri_is_used_as_it_spells_it(backend, file, name):
    graph, film = backend(":a :p :b ."), f"<{EX}Up_[film]>"
    graph.open().update(
        f'INSERT DATA {{ GRAPH <{graph.graph}> {{ {film} {term("by")} {term("pete")} ; rdfs:label "Up" }} }}'
    )
    shapes = file("shapes.ttl", ":S sh:targetSubjectsOf :by ; sh:path :by ; sh:maxCount 1 .")
    result = kgpop.populate(
        graph, [(name, term("by"), term("bob"), 0.9), (name, term("p"), term("b"), 0.9)], shapes=shapes
    )
    assert result.accepted == [(film, term("p"), term("b"))]
    assert kgpop.undo(graph, result.run).removed == 1


@pytest.mark.parametrize("backend", ["virtuoso"], indirect=True)
def test_an_iri_that_no_query_can_name_gets_no_twin(backend):
    graph = backend(":a :p :b .")
    graph.open().update(
        f'INSERT {{ GRAPH <{graph.graph}> {{ ?city rdfs:label "NYC" }} }} WHERE {{ BIND (IRI("{EX}New York") AS ?city) }}'
    )
    result = kgpop.populate(graph, [(name, term("p"), term("b"), 0.9) for name in ("NYC", f"{EX}New%20York")])
    assert "no query can have" in result.decisions["reason"].item()


def test_an_odd_language_tag_stops_nothing(jena_url, file):
    turtle = ':beijing rdfs:label "北京"@zh-classical ; :note "@notalanguagetag, at all" ; :country :china .'
    kgpop.Connection(jena_url).open().update(
        PREFIXES.replace("@prefix", "PREFIX").replace("> .", ">") + f"INSERT DATA {{ {turtle} }}"
    )
    kgpop.load("store", file("graph.ttl", turtle))
    assert contents("store") == contents(jena_url)
    for graph in (jena_url, "store", "graph.ttl"):
        result = kgpop.populate(graph, [("北京", "country", "china", 0.9)], dry_run=True)
        assert decided(result)["beijing country china"]["decision"] == "known"
        result.save_html("page.html")
    assert "北京" in Path("page.html").read_text()


def capped(text, _, forward):
    result = json.loads(forward().body)
    del result["results"]["bindings"][5:]
    return Reply(200, json.dumps(result).encode())


@pytest.mark.parametrize("nested", ["", ":p0 :address [ :city :c0 ; :geo [] ] ."])
def test_blank_nodes_keep_their_identity_under_a_row_cap(jena_url, file, nested):
    people = "".join(f":p{n} :address [ :city :c{n} ] ." for n in range(1, 7)) + ":p7 :address [ :street :s ] ."
    kgpop.Connection(jena_url).open().insert(quads_of(people + nested))
    shapes = file(
        "shapes.ttl", ":S sh:targetSubjectsOf :address ; sh:path (:address :city) ; sh:minCount 1 ; sh:maxCount 1 ."
    )
    with proxy(jena_url, capped) as url:
        assert kgpop.validate(url, shapes).results["focus"].to_list() == [term("p7")]
        graph = rdflib.Graph(store="kgpop")
        graph.open(url)
        cities = [graph.value(graph.value(ex[f"p{n}"], ex.address), ex.city) for n in range(1, 7)]
    assert cities == [ex[f"c{n}"] for n in range(1, 7)]


def test_many_nested_blank_nodes_need_a_server_that_keeps_their_labels(jena_url, oxigraph_url, file):
    people = "".join(f":q{n} :address [ :geo [ :zone :z{n} ] ] ." for n in range(6)) + ":q7 :address [ :geo [] ] ."
    shapes = file("shapes.ttl", ":S sh:targetSubjectsOf :address ; sh:path (:address :geo :zone) ; sh:minCount 1 .")
    for server in (jena_url, oxigraph_url):
        kgpop.Connection(server).open().insert(quads_of(people))
    with proxy(oxigraph_url, capped) as url:
        assert kgpop.validate(url, shapes).results["focus"].to_list() == [term("q7")]
    with proxy(jena_url, capped) as url, pytest.raises(kgpop.StoreError, match="nested blank nodes"):
        kgpop.validate(url, shapes)
