"""A made-up graph with clear types, and helpers for talking about it."""

import random
from pathlib import Path

import pyoxigraph as ox

import kgpop
from kgpop.shapes.terms import frame
from kgpop.sparql.lookups import relation_triples

ROOT = Path(__file__).parent.parent
EX = "http://example.org/"
PREFIXES = f"""\
@prefix : <{EX}> . @prefix kgp: <https://w3id.org/kgpop#> . @prefix prov: <http://www.w3.org/ns/prov#> .
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix its: <http://www.w3.org/2005/11/its/rdf#> .
"""
# 300 people, 150 cities, 120 countries and 110 teams. Only a person's teams are many.
WORLD = "".join(
    [f":p{n} :birthPlace :city{n % 150} ; :team :team{n % 110}, :team{n * n % 97} ; a :Person .\n" for n in range(300)]
    + [f":city{n} :country :land{n % 120} ; :population {1000 + n % 7} .\n" for n in range(150)]
)


def term(name):
    return name if name[0] in '<"_' else f"<{EX}{name}>"


def triple(text):
    return tuple(map(term, text.split(maxsplit=2)))


def proposed(*lines):
    """Candidates from lines such as `new birthPlace city1 0.9`."""
    return [(*triple(line.rpartition(" ")[0]), float(line.split()[-1])) for line in lines]


def said(fact, confidence=None, **more):
    """A statement as a record. `more` may give its source, text or extractor."""
    return dict(zip(("subject", "predicate", "object"), triple(fact), strict=True), confidence=confidence, **more)


def store_of(turtle):
    store = ox.Store()
    store.load(PREFIXES + turtle, ox.RdfFormat.TRIG)
    return store


def quads_of(turtle, graph=None):
    rows = [(*map(str, quad.triple), graph and f"<{graph}>") for quad in store_of(turtle)]
    return frame(rows, ("subject", "predicate", "object", "graph"))


def facts(store):
    return {tuple(map(str, quad.triple)) for quad in store.quads_for_pattern(None, None, None, ox.DefaultGraph())}


def contents(graph):
    """The triples that kgpop sees in any kind of graph."""
    return set(relation_triples(kgpop.Connection.to(graph).open(), None).rows())


def decided(result):
    """Each decision by its triple, with the example namespace left out."""
    rows = result.decisions.to_dicts()
    return {
        " ".join(row[part].replace(f"<{EX}", "").rstrip(">") for part in ("subject", "predicate", "object")): row
        for row in rows
    }


def accepted(result):
    return {name for name, row in decided(result).items() if row["decision"] == "accepted"}


def noisy_task(seed=0, people=600, known=0.4):
    """An extractor's output on a graph that knows some of it: (graph, candidates, the true ones that are new)."""
    rng, graph, rows, gold = random.Random(seed), [WORLD], [], set()
    for n in range(people):
        for relation, kind, size in (("birthPlace", "city", 150), ("team", "team", 110)):
            fact = f"q{n} {relation} {kind}{rng.randrange(size)}"
            if rng.random() < known:
                graph.append(" ".join(triple(fact)) + " .\n")
            else:
                gold.add(fact)
            rows.append((*triple(fact), round(rng.betavariate(5, 2), 4), f"urn:s:{n}:{relation}"))
            for _ in range(2):
                wrong = f"q{n} {relation} {rng.choice(['city', 'land', 'team'])}{rng.randrange(110)}"
                rows.append((*triple(wrong), round(rng.betavariate(2, 5), 4), f"urn:s:{rng.random()}"))
    return "".join(graph), rows, gold
