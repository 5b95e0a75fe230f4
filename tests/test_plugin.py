import json

import pyshacl
import pytest
import rdflib

import kgpop
from tests.world import EX, PREFIXES, WORLD

ex = rdflib.Namespace(EX)


def test_reads_pass_through_and_commit_gates(backend):
    graph = rdflib.Graph(store="kgpop")
    graph.open(backend(WORLD))
    size, good, bad = len(graph), (ex.x, ex.birthPlace, ex.city1), (ex.x, ex.team, ex.land1)
    assert graph.value(ex.city1, ex.population) == rdflib.Literal(1001)
    assert set(graph.subjects(ex.birthPlace, ex.city1)) == {ex.p1, ex.p151}
    assert [
        row.land for row in graph.query("SELECT ?land { ex:p1 ex:birthPlace/ex:country ?land }", initNs={"ex": ex})
    ] == [ex.land1]
    graph.store.propose((ex.y, ex.team, ex.team1), 0.9)
    graph.rollback()
    graph.store.propose(good, 0.9, source=ex.document)
    graph.store.propose(bad, 0.9)
    assert good not in graph
    graph.commit()
    assert (good in graph, bad in graph, len(graph), len(set(graph))) == (True, False, size + 1, size + 1)
    assert graph.store.result.summary["rejected"] == 1
    kgpop.undo(graph.store.connection, graph.store.result.run)


def test_plain_adds_are_unscored_and_survive_an_error(on_disk):
    graph = rdflib.Graph(store="kgpop")
    graph.open(on_disk)
    graph.add((ex.x, ex.birthPlace, ex.city1))
    graph.commit()
    assert (ex.x, ex.birthPlace, ex.city1) not in graph
    graph.add((ex.x, ex.birthPlace, ex.city1))
    graph.store.options |= {"min_confidence": 7}
    with pytest.raises(kgpop.InputError, match="from 0 to 1"):
        graph.commit()
    graph.store.options |= {"default_confidence": 0.9, "min_confidence": 0.25}
    graph.commit()
    assert (ex.x, ex.birthPlace, ex.city1) in graph
    with pytest.raises(kgpop.InputError, match="only adds"):
        graph.remove((ex.p1, None, None))
    with pytest.raises(kgpop.InputError, match="no such store"):
        graph.open("typo")


def test_json_ld_can_be_parsed_into_it_and_pyshacl_can_validate_it(world):
    graph = rdflib.Graph(store="kgpop")
    graph.open(world)
    graph.store.options |= {"default_confidence": 0.9, "min_confidence": 0.25}
    graph.parse(data=json.dumps({"@id": ex.x, ex.birthPlace: [{"@id": ex.city1}, {"@id": ex.land1}]}), format="json-ld")
    graph.commit()
    assert list(graph.objects(ex.x, ex.birthPlace)) == [ex.city1]
    shapes = rdflib.Graph().parse(data=PREFIXES + ":S sh:targetSubjectsOf :birthPlace ; sh:class :Person .")
    report = pyshacl.validate(graph, shacl_graph=shapes)[1]
    assert list(report.objects(None, rdflib.SH.focusNode)) == [ex.x]
