import bz2
import gzip
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pyoxigraph as ox
import pytest

import kgpop
from kgpop.loaders.hudong import PROPERTY, RESOURCE
from kgpop.loaders.streams import LONGEST_LINE, zstd
from kgpop.shapes.vocabulary import RDF
from tests.world import EX, facts, store_of, triple

GOOD = "".join(f"<{EX}s{n}> <{EX}p> <{EX}o> .\n" for n in range(5))


def stored():
    return facts(ox.Store.read_only("store"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_any_compression_with_several_streams_and_a_byte_order_mark(file, pack):
    dump = file("dump", pack(b"\xef\xbb\xbf" + GOOD.encode()) + pack(GOOD.replace("/s", "/t").encode()))
    assert kgpop.load("store", dump).loaded == len(stored()) == 10


@pytest.mark.parametrize("suffix", ["nt", "nq", "ttl", "trig", "n3", "rdf", "jsonld"])
def test_every_rdf_syntax(file, suffix):
    source = store_of(':a :p :b, "é"@fr .')
    kgpop.load("store", file(f"dump.{suffix}", ox.serialize(source, format=ox.RdfFormat.from_extension(suffix))))
    assert stored() == facts(source)


@pytest.mark.parametrize("name", ["dump.nt", "dump.ttl"])
def test_a_bad_line_costs_only_itself(file, cli, name):
    bad = [f'<{EX}a> <{EX}p> "open,', f"<{EX}cut<{EX}a> <{EX}p> <{EX}Paris,", f'<{EX}a> <{EX}p> "\udce9" .']
    odd = f'<{EX}a b> <{EX}p> <{EX}\\"c\\"#5%#> .\n<{EX}a|b> <{EX}p> "<x y>" .\n'
    dump = file(name, (GOOD + "\n".join(bad) + "\n" + odd + GOOD).encode(errors="surrogateescape"))
    result = cli("load", "store", dump, "--json")
    assert json.loads(result.stdout) == {"loaded": 12, "repaired": 2, "skipped": 3}
    assert all(f"{name}, line {n}:" in result.stderr for n in (6, 7, 8))
    assert {triple("a%20b p %22c%22#5%25%23"), triple('a%7Cb p "<x y>"')} < stored()
    assert f"{name}, line 6" in cli("load", "other", dump, "--strict", status=2).stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("dump.nt.gz", gzip.compress(GOOD.encode() * 9000)[:-40], "cut short"),
        ("dump.ttl.gz", gzip.compress(b"@prefix : <a:> . :a :b :c .\n" * 90000)[:-40], "cut short"),
        ("dump.nt", GOOD.encode() + b"not rdf\n" * 9, "format is probably wrong"),
        ("dump.ttl", b"@prefix : <a:> .\n:a :b :c ;\n :d .", "line 3"),
        ("dump.nt", GOOD.encode() + b"x" * (2 * LONGEST_LINE), "line 6: the line is longer"),
        ("dump.ttl", b'@prefix : <a:> . :a :b "' + b"x" * (2 * LONGEST_LINE), "longer than"),
        ("dump.nt", GOOD.encode("utf-16"), "not UTF-8"),
        ("dump.tsv", b"Ada\tborn\tLondon\n", "--base"),
    ],
    ids=range(8),
)
def test_a_failed_load_leaves_things_as_they_were(file, name, content, cause):
    dumps = [file("first.nt", GOOD), file(name, content)]
    with pytest.raises(kgpop.InputError, match=cause):
        kgpop.load("store", dumps)
    assert not Path("store").exists()
    kgpop.load("store", file("old.ttl", ":old :p :o ."))
    with pytest.raises(kgpop.InputError, match=name):
        kgpop.load("store", dumps)
    assert stored() == {triple("old p o")}


def test_blank_nodes_hold_within_a_file_and_not_across_files(file):
    text = f"_:b <{EX}p> <{EX}o> .\n" + GOOD * 1000 + f"_:b <{EX}q> <{EX}o> .\n"
    kgpop.load("store", [file("one.nt", text), file("two.nt", text)])
    assert len({subject for subject, _, _ in stored() if subject[0] == "_"}) == 2


def test_standard_input_and_a_named_graph():
    subprocess.run(
        [sys.executable, "-m", "kgpop", "load", "store", "-", "--graph", "urn:g"],
        input=gzip.compress(GOOD.encode()),
        check=True,
    )
    with pytest.raises(kgpop.InputError, match="choose one of <urn:g>"):
        kgpop.mine(kgpop.Connection("store", graph="urn:typo"))
    assert kgpop.mine("store").summary["triples"] == 5
    assert kgpop.mine(kgpop.Connection("store", graph="urn:g")).summary["triples"] == 5


@pytest.mark.parametrize(
    "dump",
    [
        "/m/01\t/people/person/spouse\t/m/02\n/m/01\t/people/person/spouse\t/m/03\n",
        "/m/01\t/m/02\t/people/person/spouse\n/m/01\t/m/03\t/people/person/spouse\n",
        "www.freebase.com/m/01\twww.freebase.com/people/person/spouse\twww.freebase.com/m/02 www.freebase.com/m/03\n",
        "@prefix ns: <http://rdf.freebase.com/ns/>.\nns:m.01\tns:people.person.spouse\tns:m.02.\nns:m.$1 broken\nns:m.01\tns:people.person.spouse\tns:m.03.\n",
    ],
)
def test_freebase(file, dump):
    kgpop.load("store", file("dump.txt", dump), format="freebase")
    assert stored() == {
        tuple(f"<http://rdf.freebase.com/ns/{name}>" for name in ("m.01", "people.person.spouse", spouse))
        for spouse in ("m.02", "m.03")
    }


@pytest.mark.parametrize(
    "dump",
    [
        "Entity,AttributeName,Attribute\n法国,首都,巴黎\n巴黎,别名,花都\n巴黎,面积,\n",
        'title,detail,baseInfoKeyList,baseInfoValueList\n法国,"两\n行",首都：,巴黎\n巴黎,,别名：##面积：,花都##\n',
        f'<{RESOURCE}法国> <{PROPERTY}首都> "\\u5df4\\u9ece"@zh .\n<{RESOURCE}巴黎> <{PROPERTY}别名> "花都"@zh .\n',
    ],
)
def test_hudong_values_that_name_an_article_become_it(file, dump):
    assert kgpop.load("store", file("dump.txt", dump), format="hudong").loaded == 2
    paris = f"<{RESOURCE}巴黎>"
    assert stored() == {(f"<{RESOURCE}法国>", f"<{PROPERTY}首都>", paris), (paris, f"<{PROPERTY}别名>", '"花都"@zh')}


@pytest.mark.parametrize(
    "dump",
    [
        f'Big Ben\tin\t{EX}London\nBig Ben\tname\t"Ben"@en\n',
        'Export\n\nTail;Head;Relation\r\nLondon;Big Ben;in\r\n;;\r\n"""Ben""@en"; Big Ben ;name\r\n',
    ],
)
def test_plain_tables(file, dump):
    assert kgpop.load("store", file("dump.txt", dump), base=EX).skipped == 0
    assert stored() == {triple("Big_Ben in London"), triple('Big_Ben name "Ben"@en')}


def test_turtle_that_only_starts_like_lines_is_never_read_in_part(file):
    more = f"<{EX}a> <{EX}p> <{EX}b>, <{EX}c> ; # and\n <{EX}q> <{EX}d> .\n"
    assert kgpop.load("store", file("short.ttl", (GOOD + more).encode())).loaded == 8
    with pytest.raises(kgpop.InputError, match="--format turtle"):
        kgpop.load("store", file("long.ttl", (GOOD * 2000 + more + "<bad").encode()))


@pytest.mark.parametrize(
    "more",
    [
        f"@prefix : <{EX}> .\n" + GOOD * 2000 + ":a :p :b .\n",
        f"<{EX}a> <{EX}p> '''\n" + GOOD.replace("/s", "/hidden") * 2000 + "''' .\n",
        f"BASE <{EX}>\n_:b <p> <o> .\n" + "<a>\n<p>\n[ <q> _:b ] .\n" * 9000,
    ],
    ids=["late prefix", "long string", "statements over lines"],
)
def test_valid_turtle_loads_whole_however_it_starts(file, more):
    text = (GOOD * 2000 + more).encode()
    assert kgpop.load("store", file("dump.ttl", text)) == kgpop.Loaded(
        len(list(ox.parse(text, ox.RdfFormat.TURTLE))), 0, 0
    )
    expected = ox.Store()
    expected.load(text, ox.RdfFormat.TURTLE)
    assert len(stored()) == len(expected)
    assert len({term for row in stored() for term in row}) == len({term for row in facts(expected) for term in row})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dump.ttl", f"<a> <{EX}p> <b> ."),
        ("dump.jsonld", f'{{"@id": "a", "{EX}p": {{"@id": "b"}}, "undefined": 1}}'),
        (
            "dump.rdf",
            f'<rdf:RDF xmlns:rdf="{RDF.base}" xmlns:e="{EX}"><rdf:Description rdf:about="a"><e:p rdf:resource="b"/></rdf:Description></rdf:RDF>',
        ),
    ],
)
def test_relative_iris_resolve_against_the_base_or_the_file(file, name, content, tmp_path):
    kgpop.load("store", file(name, content.encode()), base=EX)
    kgpop.load("store", name)
    assert stored() == {triple("a p b"), (f"<{tmp_path.as_uri()}/a>", f"<{EX}p>", f"<{tmp_path.as_uri()}/b>")}


def test_json_ld_drops_no_triple_for_an_odd_iri_or_language(file):
    values = [{"@id": f"{EX}b c"}, {"@value": "x", "@language": "zh-classical"}]
    assert kgpop.load("store", file("dump.jsonld", json.dumps({"@id": f"{EX}a", f"{EX}p": values}))) == kgpop.Loaded(
        2, 1, 0
    )
    assert stored() == {triple("a p b%20c"), triple('a p "x"@zh-classical')}


@pytest.mark.parametrize(
    "content",
    [
        f"<{EX}a> <{EX}p> <{EX}b> <{EX}g> .\n",
        f"<{EX}g> {{\n<{EX}a> <{EX}p> <{EX}b> .\n}}\n",
        f"GRAPH <{EX}g> {{ <{EX}a> <{EX}p> <{EX}b> }}\n",
    ],
)
@pytest.mark.parametrize("start", ["", GOOD * 2000], ids=["early", "late"])
def test_named_graphs_are_recognised_by_content(file, start, content):
    assert kgpop.load("store", file("dump", start + content)).skipped == 0
    assert [str(name) for name in ox.Store.read_only("store").named_graphs()] == [f"<{EX}g>"]


XML = f'<rdf:RDF xmlns:rdf="{RDF.base}" xmlns:e="{EX}"><rdf:Description rdf:about="{EX}a">'
ENTITIES = '<!ENTITY a0 "aaaaaaaaaa">' + "".join(f'<!ENTITY a{n} "{f"&a{n - 1};" * 10}">' for n in range(1, 10))
BOMBS = {
    "entities.rdf": (lambda: f"<!DOCTYPE rdf:RDF [{ENTITIES}]>{XML}".encode(), "the entity a3 is longer"),
    "repeated.rdf": (
        lambda: f'<!DOCTYPE rdf:RDF [<!ENTITY a "{"a" * 4000}">]>{XML}<e:p>{"&a;" * 500_000}'.encode(),
        "expand|longer",
    ),
    "deep.rdf": (lambda: (XML + '<e:p rdf:parseType="Resource">' * 9000).encode(), "nested"),
    "deep.jsonld": (lambda: f'{{"{EX}p":'.encode() * 20_000, "nested"),
    "deep.nt": (lambda: b"<a:a> <a:a> " + b"<<( <a:a> <a:a> " * 50_000 + b"<a:a>" + b" )>>" * 50_000 + b" .", "nested"),
    "blank.jsonld.zst": (lambda: zstd.compress(b"[" + b" \n" * 2**23), "white space"),
    "long.jsonld.zst": (lambda: zstd.compress(b"[" + b"{} ,                    " * 2**21), "unpacks to over"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_cannot_exhaust_the_machine(file, name):
    content, cause = BOMBS[name]
    file(name, content())
    for read in (kgpop.load, lambda _, name: kgpop.populate(store_of(""), name), lambda _, name: kgpop.mine(name)):
        with pytest.raises(kgpop.InputError, match=f"{name}.*({cause})"):
            read("store", name)


def test_brackets_in_text_and_entities_for_namespaces_are_no_bombs(file):
    text = json.dumps({"@id": f"{EX}a", f"{EX}p": ['[{"\\' * 70_000] * 3})
    xml = f'<!DOCTYPE rdf:RDF [<!ENTITY e "{EX}">]>{XML}<e:p rdf:resource="&e;b"/></rdf:Description></rdf:RDF>'
    assert kgpop.load("store", [file("a.jsonld", text), file("a.rdf", xml)]).loaded == 4
