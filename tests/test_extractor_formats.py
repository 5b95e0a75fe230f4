"""Each sample has the keys and the nesting of its project's own output."""

import io
import json
from dataclasses import dataclass
from types import SimpleNamespace as Object
from typing import NamedTuple

import pandas as pd
import polars as pl
import pytest

import kgpop
from kgpop.loaders.candidates import read_candidates
from tests.world import accepted, decided, store_of

GRAPH = ':blaise :birthPlace :paris . :curie rdfs:label "Marie Curie" . :warsaw rdfs:label "Warsaw" .'
TEXT = "Marie Curie was born in Warsaw ."
CURIE, WARSAW = {"id": "Marie Curie", "type": "Person"}, {"id": "Warsaw", "type": "City"}
ROW = {"subject": "Marie Curie", "predicate": "birthPlace", "object": "Warsaw", "score": 0.9, "text": TEXT}


class Span(NamedTuple):
    start: int
    end: int
    label: str
    text: str


class Retrieved(NamedTuple):
    span: list
    triplet: list


@dataclass
class RelikOutput:
    text: str
    spans: list
    triplets: list
    candidates: Retrieved


SPANS = [Span(0, 11, "--NME--", "Marie Curie"), Span(24, 30, "--NME--", "Warsaw")]
# The sample, and the score and the text that it holds.
NESTED = {
    "langchain": ([{"nodes": [CURIE, WARSAW], "relationships": [{"source": CURIE, "target": WARSAW, "type": "BORN_IN", "properties": {"confidence": 0.9}}], "source": {"page_content": TEXT, "metadata": {"source": "a.txt"}}}], 0.9, TEXT),
    "llamaindex store": ({"nodes": {"m": {"label": "PERSON", "name": "Marie Curie"}, "w": {"label": "CITY", "name": "Warsaw"}, "c1": {"label": "text_chunk", "text": TEXT, "id_": "c1"}}, "relations": {"r": {"label": "BIRTH_PLACE", "source_id": "m", "target_id": "w", "properties": {"triplet_source_id": "c1"}}}, "triplets": [["m", "BIRTH_PLACE", "w"]]}, None, TEXT),
    "llamaindex triplets": ([[{"label": "PERSON", "name": "Marie Curie"}, {"label": "Birth place", "properties": {}}, {"label": "CITY", "name": "Warsaw"}]], None, None),
    "llamaindex chunks": ([{"id_": "c1", "text": TEXT, "metadata": {"nodes": [], "relations": [{"label": "birthPlace", "source_id": "Marie Curie", "target_id": "Warsaw"}]}}, {"id_": "c2", "text": "Nothing.", "metadata": {"nodes": [], "relations": []}}], None, TEXT),
    "llamaindex simple": ({"graph_dict": {"Marie Curie": [["Was born in", "Warsaw"]]}}, None, None),
    "neo4j-graphrag": ({"nodes": [{"id": "c", "label": "Chunk", "properties": {"text": TEXT}}, {"id": "0", "label": "Person", "properties": {"name": "Marie Curie"}}, {"id": "1", "label": "City", "properties": {"name": "Warsaw"}}], "relationships": [{"start_node_id": "0", "end_node_id": "1", "type": "BIRTH_PLACE"}, {"start_node_id": "0", "end_node_id": "c", "type": "FROM_CHUNK"}]}, None, TEXT),
    "kg-gen": ({"entities": ["Marie Curie", "Warsaw", "Poland"], "edges": ["born in", "lies in", "has"], "relations": [["Marie Curie", "born in", "Warsaw"]], "entity_clusters": {"Warsaw": ["a", "b", "c"]}}, None, None),
    "relik": ({"text": TEXT, "spans": SPANS, "triplets": [[SPANS[0], "place of birth", SPANS[1], 0.9]], "candidates": {"span": [], "triplet": [[[{"text": "spouse"}]]]}}, 0.9, TEXT),
    "glirel": ([{"head_pos": [0, 2], "tail_pos": [5, 6], "head_text": ["Marie", "Curie"], "tail_text": ["Warsaw"], "label": "born in", "score": 0.9}], 0.9, None),
    "opennre": ([{"token": TEXT.split(), "h": {"name": "marie curie", "pos": [0, 2]}, "t": {"pos": [5, 6]}, "relation": "place of birth"}], None, TEXT),
    "opennre answer": ([[{"text": TEXT, "h": {"pos": [0, 11]}, "t": {"pos": [24, 30]}}, ["place of birth", 0.9]]], 0.9, TEXT),
    "corenlp": ({"sentences": [{"index": 0, "basicDependencies": [{"dep": "ROOT"}], "kbp": [{"subject": "Marie Curie", "subjectSpan": [0, 2], "relation": "per:city_of_birth", "object": "Warsaw"}], "tokens": [{"word": word, "after": " "} for word in TEXT.split()]}, {"index": 1, "kbp": [], "tokens": []}]}, None, TEXT),
    "kgx": ({"nodes": [{"id": "X:1", "name": "Marie Curie", "category": ["biolink:Agent"]}, {"id": "X:2", "name": "Warsaw"}], "edges": [{"subject": "X:1", "predicate": "birthPlace", "object": "X:2", "has_confidence_score": 0.9}]}, 0.9, None),
}  # fmt: skip
ANSWER = json.dumps({"triples": [ROW]}, indent=1)
TABLE = "subject,predicate,object,score,text\nMarie Curie,birthPlace,Warsaw,0.9," + TEXT
TEXTS = {
    "prose.txt": f"Sure [1]! Here are the {{facts}}:\n```json\n{ANSWER}\n```\nAnything else?",
    "thoughts.json": f'<think>Maybe {{"subject": "a", "predicate": "b", "object": "c"}}?</think>\n{ANSWER}',
    "answer.md": f"# Facts\n\n| Subject | Relation | Object | Score | Text |\n|---|:-:|---|---|---|\n| **Marie Curie** | `birthPlace` | Warsaw | 90% | {TEXT} |\n\nThat is all.",
    "fenced.txt": f"Here you are:\n```csv\n{TABLE}\n```\nDone.",
    "python.jsonl": f"{ROW}\n",
}  # fmt: skip


def check(candidates, score, text):
    (statement,) = read_candidates(candidates).to_dicts()
    assert (statement["confidence"] if statement["scored"] else None, statement["text"]) == (score, text)
    result = kgpop.populate(store_of(GRAPH), candidates)
    assert {name: row["text"] for name, row in decided(result).items()} == {"curie birthPlace warsaw": text}


def as_objects(value):
    if isinstance(value, dict) and all(key.isidentifier() for key in value):
        return Object(**{key: as_objects(item) for key, item in value.items()})
    return [as_objects(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", NESTED)
def test_nested_results_as_files_and_as_objects(file, name):
    value, score, text = NESTED[name]
    check(file("result.json", json.dumps(value, indent=1)), score, text)
    check(value, score, text)
    check(value if name == "opennre answer" else as_objects(value), score, text)


def test_a_dataclass_of_named_tuples():
    retrieved = Retrieved([], [[[Object(text="spouse")]]])
    check(RelikOutput(TEXT, SPANS, [(SPANS[0], "place of birth", SPANS[1], 0.9)], retrieved), 0.9, TEXT)


@pytest.mark.parametrize("name", TEXTS)
def test_answers_of_a_language_model(file, name):
    check(file(name, TEXTS[name]), 0.9, TEXT)


@pytest.mark.parametrize("answer", [ANSWER[:-20], f"<think>{ANSWER}", f'{json.dumps(ROW)}\n{json.dumps(ROW)}\n{{"sub'])
def test_an_answer_that_is_cut_off_is_an_error(file, answer):
    with pytest.raises(kgpop.InputError, match=r"answer\.json.*(cut off|not valid JSON)"):
        read_candidates(file("answer.json", answer))


def test_frames_and_their_files(file):
    frame, book, parquet = pl.DataFrame([ROW]), io.BytesIO(), io.BytesIO()
    frame.write_excel(book, position="B3")
    frame.write_parquet(parquet)
    for candidates in (
        frame,
        pd.DataFrame([ROW]),
        file("a.xlsx", book.getvalue()),
        file("a.parquet", parquet.getvalue()),
    ):
        check(candidates, 0.9, TEXT)
    check(pd.DataFrame([ROW | {"score": float("nan"), "text": pd.NA}]), None, None)


def test_graphrag_has_a_sentence_for_a_relation(file):
    row = {"id": "7", "source": "WARSAW", "target": "MARIE CURIE", "description": TEXT, "weight": 8.0, "text_unit_ids": ["t1"]}  # fmt: skip
    nodes = pl.DataFrame({"id": ["e1"], "title": ["WARSAW"], "type": ["GEO"], "description": ["A city"]})
    pl.DataFrame([row]).write_parquet("relationships.parquet")
    nodes.write_parquet("entities.parquet")
    check(["relationships.parquet", "entities.parquet"], None, TEXT)
    check([pd.DataFrame([row]), nodes], None, TEXT)


def test_tables_without_a_header_or_with_their_nodes_apart(file):
    check(file("openie.txt", "0.900\tMarie Curie\twas born in\tWarsaw\n"), 0.9, None)
    nodes = file("nodes.tsv", "id\tcategory\tname\nX:1\tbiolink:Agent\tMarie Curie\nX:2\tbiolink:Place\tWarsaw\n")
    check([nodes, file("edges.tsv", "id\tsubject\tpredicate\tobject\ne1\tX:1\tbirthPlace\tX:2\n")], None, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "gbk"])
def test_tables_in_other_encodings(file, encoding):
    who, where = ("老舍", "北京市") if encoding == "gbk" else ("Émile", "Zürich")
    table = f"subject,predicate,object,score,verdict\r\n{who},birthPlace,{where},0.1,right\r\n"
    name, store = file("table.csv", table.encode(encoding)), store_of("")
    kgpop.load(store, name, base="http://example.org/")
    assert set(decided(kgpop.populate(store, name))) == {f"{who} birthPlace {where}"}
    result = kgpop.populate(store_of(f":{who} :p :{where} . :a :birthPlace :b ."), name, labels=name)
    assert accepted(result) == {f"{who} birthPlace {where}"}
