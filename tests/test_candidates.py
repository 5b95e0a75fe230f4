import csv
import json
from contextlib import suppress
from importlib.metadata import EntryPoint

import polars as pl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

import kgpop
from kgpop.loaders import registry
from kgpop.loaders.candidates import read_candidates
from kgpop.loaders.decisions import format_decisions
from kgpop.shapes.vocabulary import KGP, RDF, XSD
from tests.world import EX, PREFIXES, accepted, decided, facts, proposed, store_of, term, triple

GRAPH = """
:blaise :birthPlace :paris ; :born "1623-06-19"^^xsd:date ; :motto "Esprit"@fr ; :height 170 .
:ada rdfs:label "Ada Lovelace"@en . :paris rdfs:label "Paris" . :zürich rdfs:label "Zurigo"@it .
:ada <http://www.w3.org/2004/02/skos/core#altLabel> "Ada King" . :birthPlace rdfs:label "geboren in"@de .
<http://example.org/%E5%8C%97%E4%BA%AC> <http://example.org/%E5%9B%BD> :中国 . :blaise :knows :Pierre_Fermat .
"""
A, B = (" ".join(triple(text)) for text in ("ada birthPlace zürich", "ada birthPlace paris"))
ROWS = [(f"{EX}ada", f"{EX}birthPlace", f"{EX}zürich", 0.95), (f"{EX}ada", f"{EX}birthPlace", f"{EX}paris", 0.4)]
RECORDS = [dict(zip(("Head", "relation", "TAIL", "score"), row, strict=True)) for row in ROWS]
CLASSIC = "[] a rdf:Statement ; rdf:subject :ada ; rdf:predicate :birthPlace ; rdf:object :{} ; kgp:confidence {} ."
FILES = {
    "star.ttl": f"<< {A} >> kgp:confidence 0.95 . << {B} >> kgp:confidence 0.4 .",
    "annotation.ttl": f"{A} {{| kgp:confidence 0.95 |}} . {B} ~ :r {{| kgp:confidence 4e-1 |}} .",
    "reifies.nt": "".join(
        f'_:r{n} {RDF.reifies} <<( {one} )>> .\n_:r{n} {KGP.confidence} "{score}" .\n'
        for n, (one, score) in enumerate([(A, 0.95), (B, 0.4)])
    ),
    "old.nt": f'<< {A} >> {KGP.confidence} "0.95" .\n<< {B} >> {KGP.confidence} "0.4" .\n',
    "classic.ttl": CLASSIC.format("zürich", 0.95) + CLASSIC.format("paris", 0.4),
    "own.ttl": f"<< {A} >> :score 0.95 . << {B} >> :score 0.4 .",
    "graphs.trig": f":g {{ << {A} >> kgp:confidence 0.95 . }} << {B} >> kgp:confidence 0.4 .",
    "windows.TTL": f"\ufeff{PREFIXES}<< {A} >> kgp:confidence 0.95 .\r\n<< {B} >> kgp:confidence 0.4 .\r\n",
    "table.tsv": "subject\tpredicate\tobject\tconfidence\n"
    + "".join("<{}>\t{}\t{}\t{}\n".format(*row) for row in ROWS),
    "sheet.csv": "\ufeffResults;;;\r\n\r\n Head ;Relation;Tail;Score\r\n"
    + "".join('{};"{}"; {} ;0,{:.0f}\r\n;;;\r\n'.format(*row[:3], 100 * row[3]) for row in ROWS),
    "percent.txt": "s|p|o|Confidence\r" + "".join("{}|{}|{}|{:.0%}\r".format(*row) for row in ROWS),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "fenced.json": f"```json\n{json.dumps(RECORDS)}\n```\n",
    "list.json": json.dumps(RECORDS, indent=2),
    "nested.json": json.dumps({"triples": ROWS}),
    "names.csv": "subject,predicate,object,confidence\nＡＤＡ KING,BIRTH_PLACE,zurigo.,.95\nada_lovelace,Geboren in,Paris,.4\n",
}


def run(candidates, graph=GRAPH, **options):
    return kgpop.populate(store_of(graph), candidates, **options)


@pytest.mark.parametrize("name", FILES)
def test_every_spelling_gives_the_same_decisions(file, name):
    result = run(file(name, FILES[name]))
    assert result.decisions.equals(run(ROWS).decisions)
    assert accepted(result) == {"ada birthPlace zürich"}


def test_python_iterables():
    nodes = [(*map(rdflib.URIRef, row[:3]), rdflib.Literal(row[3])) for row in ROWS]
    assert all(run(rows).decisions.equals(run(ROWS).decisions) for rows in (iter(RECORDS), nodes))


def test_a_source_that_is_written_apart_is_kept(file):
    apart = run(file("apart.ttl", f"<< {A} >> kgp:confidence 0.95 . << {A} >> prov:wasDerivedFrom :doc . :doc :n 1 ."))
    together = run(file("together.ttl", f"<< {A} >> kgp:confidence 0.95 ; prov:wasDerivedFrom :doc ."))
    assert apart.decisions.equals(together.decisions)
    assert apart.change.new["sources"].to_list() == [[term("doc")]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", f"<< {A} >> kgp:confidence 95 .", r"a\.ttl: the confidence 95 .*zürich"),
        ("a.ttl", f"<< {A} >> :score 0.9 ; :probability 0.8 .", "could be the confidence"),
        ("a.ttl", "[] rdf:subject :a ; kgp:confidence 0.9 .", "one each of"),
        ("a.nt", f"{A} .\n<< {A} >> oops", r"a\.nt, line 2"),
        ("a.nt", f"<< <{EX}a b> <{EX}p> <{EX}o> >> {KGP.confidence} 0.9 .", r"a\.nt.*IRI"),
        ("a.csv", "s,p,o,score\n\na,b,,0.9\n", "line 3: the object is missing"),
        ("a.csv", "s,p,o,score\na,b,c,0,9\n", "line 2: the row has 5 cells"),
        ("a.csv", "s,p,o,score\na,b,c,NaN\n", "line 2: the confidence NaN"),
        ("a.csv", "a,b,c,0.9\n", "no header row"),
        ("a.csv", f"s,p,o,score\n<{EX}a> . }} <x:y>,b,c,0.9\n", "line 2: the subject is not a valid RDF term"),
        ("a.jsonl", json.dumps(RECORDS[0]) + "\n{oops", "line 2: this is not valid JSON"),
        ("a.jsonl", '{"s": {"a": 1}, "p": "b", "o": "c"}', "line 1: the subject is missing"),
        ("a.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=range(13),
)
def test_errors_name_the_place_and_cause_and_write_nothing(file, name, content, message):
    store = store_of(GRAPH)
    with pytest.raises(kgpop.InputError, match=message):
        kgpop.populate(store, [file("good.ttl", FILES["star.ttl"]), file(name, content)])
    assert facts(store) == facts(store_of(GRAPH))


edits = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 3),
        st.sampled_from([bytes([byte]) for byte in b'"\\,;\t\n\r{}[]<>_:@^%#\0\xff 1'] + [b"", b"\\ud800", b"null"]),
    ),
    min_size=1,
    max_size=4,
)


@settings(max_examples=300)
@given(name=st.sampled_from(sorted(FILES)), edits=edits, format=st.sampled_from([None, "table", "hudong", "freebase"]))
def test_damaged_files_give_only_clean_errors(file, name, edits, format):
    content = bytearray((PREFIXES * name.endswith((".ttl", ".trig")) + FILES[name]).encode())
    for at, length, text in edits:
        start = len(content) - int(at * len(FILES[name]))
        content[start : start + length] = text
    with suppress(kgpop.InputError):
        assert run(file(name, bytes(content))).summary["candidates"] <= 12
    with suppress(kgpop.InputError):
        assert kgpop.load(store_of(""), name, format=format, base=EX).loaded <= 30


def test_a_damaged_triple_term_reaches_no_query(file):
    assert run(file("bad.nt", f"{A} .\n<a:s> <a:r> <<( <a:s> <a:{{> <a:ü> )>> .")).summary["failed"]["records"] == 1


def test_names_that_match_nothing_are_rejected_or_made():
    rows = [
        ("Grace Hopper", "birthPlace", "Paris", 0.9),
        ("grace hopper", "knows", "Pierre Fermat", 0.9),
        ("Ada King", "loves", "Paris", 0.9),
    ]
    reasons = set(run(rows).decisions["reason"])
    assert reasons == {"its subject matches no entity of the graph", "its relation matches none of the graph's"}
    store = store_of(GRAPH)
    result = kgpop.populate(store, rows, new_entities=f"{EX}new/")
    label = (term("new/Grace_Hopper"), "<http://www.w3.org/2000/01/rdf-schema#label>", '"Grace Hopper"')
    assert facts(store) - facts(store_of(GRAPH)) == {
        triple("new/Grace_Hopper birthPlace paris"),
        triple("new/Grace_Hopper knows Pierre_Fermat"),
        label,
    }
    assert kgpop.populate(store, rows, new_entities=f"{EX}new/").written == 0
    assert kgpop.undo(store, result.run).removed == 3


def test_many_names_resolve_as_few_do():
    graph = GRAPH + "".join(f':e{n} rdfs:label "Name {n}"@en .' for n in range(3000))
    assert len(accepted(run([(f"NAME {n}", "knows", "paris", 0.85 + n % 9 / 100) for n in range(3000)], graph))) == 3000


def test_values_take_the_datatype_that_the_graph_uses():
    result = run(
        [
            ("Ada King", relation, value, 0.9)
            for relation, value in (
                ("born", "1815-12-10"),
                ("born", "December"),
                ("motto", "Paris"),
                ("height", "0165"),
            )
        ]
    )
    assert {row[2] for row in result.accepted} == {f'"1815-12-10"^^{XSD.date}', '"Paris"@fr', f'"165"^^{XSD.integer}'}
    assert decided(result)['ada born "December"']["reason"] == "its object is not a valid date"


def test_an_iri_in_its_other_spelling_is_the_same():
    assert run(proposed("北京 国 %E4%B8%AD%E5%9B%BD 0.9")).summary["known"] == 1


def test_a_prefixed_name_never_becomes_an_iri_of_its_own():
    assert not accepted(run([("ex:ada", "birthPlace", "Paris", 0.9)]))


def test_spreadsheets_get_formulas_as_text(tmp_path):
    table = pl.DataFrame({"reason": ["=1+1", "+1", "-1", "@A1", "plain"], "weight": [1.0] * 5})
    rows = list(csv.reader("".join(format_decisions([table], tmp_path / "out.csv")).splitlines()))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'+1", "'-1", "'@A1", "plain"]


def read_arrows(source, format):
    rows = [[*map(term, line.split("->")[:3]), line.split("->")[3]] for line in source.lines()]
    return pl.DataFrame(rows, ["subject", "predicate", "object", "confidence"], orient="row")


def test_another_package_can_add_a_format(file, monkeypatch):
    entry = EntryPoint("arrows", f"{__name__}:read_arrows", registry.CANDIDATE_READERS)
    monkeypatch.setitem(registry._readers(registry.CANDIDATE_READERS), "arrows", entry)
    assert read_candidates(file("a.arrows", "a->p->b->0.5\n"), None, None)["confidence"].item() == 0.5
