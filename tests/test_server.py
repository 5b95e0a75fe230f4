"""`kgpop serve`, as its clients see it."""

import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore
from SPARQLWrapper import JSON, POST, SPARQLWrapper

import kgpop
from tests import servers
from tests.world import EX, PREFIXES, WORLD, contents, quads_of, said, triple

HEAD = f"PREFIX : <{EX}> PREFIX kgp: <https://w3id.org/kgpop#> "


def call(server, path, body=None, **headers):
    """The status and the JSON of the answer."""
    connection = HTTPConnection(urlsplit(server.url).netloc)
    is_json = isinstance(body, dict)
    headers = {"Content-Type": "application/json" if is_json else "application/x-www-form-urlencoded"} | headers
    try:
        connection.request("GET" if body is None else "POST", path, json.dumps(body) if is_json else body, headers)
        answer = connection.getresponse()
        return answer.status, json.loads(answer.read())
    finally:
        connection.close()


def ask(server, pattern):
    return call(server, "/sparql?" + urlencode({"query": f"{HEAD} ASK {{ {pattern} }}"}))[1]["boolean"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "world.ttl").write_text(PREFIXES + WORLD)
    kgpop.load(folder / "store", folder / "world.ttl")
    with servers.kgpop_server(folder / "store") as process:
        yield process


def test_the_json_api(server):
    batch = {"candidates": [said("a team team1", 0.9), ["p1", "birth place", "city2", 0.99]]}
    for route, is_written in (("/judge", False), ("/populate", True)):
        status, answer = call(server, route, batch)
        assert (status, [one["decision"] for one in answer["decisions"]]) == (200, ["accepted", "rejected"])
        assert ask(server, ":a :team :team1") == is_written
    assert (
        call(server, "/explain?subject=a&predicate=team&object=team1")[1]["runs"][0]["run"] == answer["summary"]["run"]
    )
    assert {"/judge", "/populate", "/sparql"} < call(server, "/openapi.json")[1]["paths"].keys()


@pytest.mark.parametrize(
    "batch", [{"candidates": ["world.ttl"]}, {"candidates": [], "labels": ["a.csv"]}, {"candidates": [], "map": "a"}]
)
def test_a_client_cannot_name_a_file(server, batch):
    assert call(server, "/judge", batch)[0] == 422


@pytest.mark.parametrize("value", ["b", "<a:b> . <a:c> <a:d> <a:e>", "<a:b>) } #"])
def test_a_mark_is_about_one_triple(server, value):
    assert call(server, "/marks", {"triple": ["<a:a>", "<a:r>", value], "is_right": False})[0] == 400


def test_sparqlwrapper(server):
    client = SPARQLWrapper(server.url + "sparql", returnFormat=JSON)
    client.setMethod(POST)
    client.setQuery(HEAD + 'INSERT DATA { << :b :team :team1 >> kgp:confidence 0.95 . :c :motto "} ; CLEAR ALL" }')
    assert [one["decision"] for one in client.queryAndConvert()["decisions"]] == ["accepted", "rejected"]
    client.setQuery(HEAD + "SELECT ?service WHERE { :b ?p ?service }")
    assert client.queryAndConvert()["results"]["bindings"] == [{"service": {"type": "uri", "value": f"{EX}team1"}}]


def test_rdflib(server):
    store = SPARQLUpdateStore(server.url + "sparql", server.url + "sparql")
    graph, ex = rdflib.Graph(store, rdflib.graph.DATASET_DEFAULT_GRAPH_ID), rdflib.Namespace(EX)
    graph.add((ex.p1, ex.birthPlace, ex.city2))
    graph.update(HEAD + "INSERT DATA { << :d :team :team1 >> kgp:confidence 0.95 }")
    assert (list(graph.objects(ex.p1, ex.birthPlace)), list(graph.objects(ex.d, ex.team))) == ([ex.city1], [ex.team1])
    assert len(graph.query(HEAD + "CONSTRUCT WHERE { :city1 ?p ?o }").graph) == 2


@pytest.mark.parametrize(
    "form",
    [
        {"update": HEAD + "DELETE DATA { :p1 :birthPlace :city1 }"},
        {"update": HEAD + "INSERT DATA { :e :team :team1 } ; CLEAR ALL"},
        {"update": HEAD + "INSERT { ?s :team :team1 } WHERE { ?s ?p ?o }"},
        {"update": "LOAD <urn:nothing>"},
        {"query": "SELECT * WHERE { SERVICE <urn:nothing> { ?s ?p ?o } }"},
        {"query": "SELECT * WHERE { sERVIC\\u0045 # \n <urn:nothing> { ?s ?p ?o } }"},
    ],
)
def test_other_updates_and_federation_are_refused(server, form):
    assert call(server, "/sparql", urlencode(form))[0] == 403
    assert ask(server, ":p1 :birthPlace :city1")


@pytest.mark.parametrize("form", ["query=SELEKT", "update=INSERT+DATA+{+1+}", "query=%ff", ""])
def test_bad_sparql_is_the_clients_error(server, form):
    assert call(server, "/sparql", form)[0] == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.org"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Length": str(1 << 30)}, 413),
    ],
)
def test_no_web_page_writes_and_no_request_is_too_large(server, headers, status):
    assert call(server, "/populate", {"candidates": [said("f team team1", 0.99)]}, **headers)[0] == status
    assert not ask(server, ":f ?p ?o")


def test_a_token_guards_every_route_and_is_needed_beyond_loopback(cli, on_disk):
    assert "KGPOP_SERVE_TOKEN" in cli("serve", on_disk, "--host", "0.0.0.0", status=2).stderr
    with servers.kgpop_server(on_disk, KGPOP_SERVE_TOKEN="sesame") as server:
        logins = ("", "Bearer other", "Basic ?", "Bearer sesame", "Basic eDpzZXNhbWU=")
        assert [call(server, "/openapi.json", Authorization=one)[0] for one in logins] == [401, 401, 401, 200, 200]


def test_clients_at_once_break_no_clue_and_a_kill_loses_nothing(on_disk):
    def send(n):
        return call(server, "/populate", {"candidates": [said(f"n{n // 4} birthPlace city{n}", 0.99)]})[1]["summary"][
            "written"
        ]

    before = contents(on_disk)
    with servers.kgpop_server(on_disk) as server, ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(send, range(40))) == 10
        assert call(server, "/marks", {"triple": triple("x team team1"), "is_right": False})[0] == 200
    assert len({subject for subject, _, _ in contents(on_disk) - before}) == len(contents(on_disk) - before) == 10
    with servers.kgpop_server(on_disk) as server:
        assert (
            call(server, "/judge", {"candidates": [said("x team team1", 0.99)]})[1]["decisions"][0]["reason"]
            == "labelled wrong"
        )


def test_it_stands_in_front_of_an_endpoint():
    with servers.oxigraph() as url:
        kgpop.Connection(url).open().insert(quads_of(WORLD))
        with servers.kgpop_server(url) as server:
            call(server, "/populate", {"candidates": [said("a team team1", 0.9)]})
            assert ask(server, ":a :team :team1")
