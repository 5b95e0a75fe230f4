"""No record vanishes, and none turns into its opposite."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop.loaders.candidates import read_candidates
from tests.world import accepted, decided, store_of, term

GRAPH = ":blaise :birthPlace :paris ; :height 170 . :ada :knows :emile . :lyon :near :paris ."
GOOD = "s,p,o,score,negated\nada,birthPlace,paris,0.9,\nemile,birthPlace,lyon,0.95,no\n"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ada,knows,,0.9,", "the object is missing"),
        ("ada,knows,blaise,95,", "the confidence 95 is not a number from 0 to 1"),
        ("ada,knows,blaise,0,9,no", "the row has 6 cells and the header 5"),
    ],
)
def test_a_bad_record_is_rejected_with_its_place(file, row, cause):
    name = file("a.csv", GOOD + row)
    result = kgpop.populate(store_of(GRAPH), name)
    assert accepted(result) == {"ada birthPlace paris", "emile birthPlace lyon"}
    assert result.decisions.filter(decision="rejected")["reason"].item() == f"a.csv, line 4: {cause}"
    with pytest.raises(kgpop.InputError, match=f"line 4: {cause}"):
        kgpop.populate(store_of(GRAPH), name, strict=True)


def test_a_file_that_is_mostly_bad_is_an_error(file):
    with pytest.raises(kgpop.InputError, match="3 of its 5 records are bad"):
        read_candidates(file("a.csv", GOOD + "a,b\n" * 3))


@pytest.mark.parametrize("mark", [{"negated": True}, {"polarity": "negative"}, {"properties": {"negated": "yes"}}])
def test_a_negated_statement_is_not_a_positive_one(mark):
    statement = {"s": "ada", "p": "birthPlace", "o": "paris", "score": 0.9}
    assert "negated" in kgpop.populate(store_of(GRAPH), [statement | mark]).decisions["reason"].item()


@pytest.mark.parametrize("relation", ["not born in", "was not born in", "NOT_BIRTH_PLACE", "never born in"])
def test_a_negated_relation_matches_nothing(relation):
    assert not kgpop.populate(store_of(GRAPH), [("ada", relation, "paris", 0.9)]).accepted


def test_the_summary_counts_each_kind_of_failure(file, cli):
    rows = "nobody,knows,ada,0.9,\nada,knowz,blaise,0.9,\nada,knowz,lyon,0.9,\nada,height,tall,0.9,\nada,knows,,0.9,\n"
    arguments = ("populate", file("graph.ttl", GRAPH), file("a.csv", GOOD + rows), "--dry-run")
    summary = json.loads(cli(*arguments, "--json").stdout)
    assert summary["failed"] == {"names": 1, "relations": 2, "values": 1, "records": 1}
    assert summary["unmatched_relations"] == [{"name": "knowz", "statements": 2, "nearest": [term("knows")]}]
    assert "1 on names, 2 on relations, 1 on values, 1 as bad records" in cli(*arguments).output


cell = st.text("ab \"',;|é", min_size=1, max_size=5).map(lambda text: f"x{text}".strip()) | st.just('"open')


@given(rows=st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=6), separator=st.sampled_from(",;\t"))
def test_a_table_that_a_program_wrote_is_read_back(file, rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("subject", "relation", "object"), *rows])
    found = read_candidates(file("a.csv", text.getvalue())).select("subject", "predicate", "object").rows()
    assert [tuple(name[1:] for name in row) for row in found] == rows


@given(rows=st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=6))
def test_stray_quotation_marks_swallow_no_row(file, rows):
    text = "".join("\t".join(row) + "\n" for row in [("subject", "relation", "object"), *rows])
    assert len(read_candidates(file("a.tsv", text))) == len(rows)


def test_every_list_and_every_listed_object_is_read():
    answer = {"triples": [["a", "p", "b"]], "more": {"edges": [{"head": "c", "type": "p", "tail": ["d", "e"]}]}}
    assert read_candidates(answer)["object"].to_list() == ["?b", "?d", "?e"]


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("texts.jsonl", '{"id": "s1", "text": "Born in Paris."}\n{"id": "s2", "text": "Other."}'),
        ("texts.json", '{"s1": "Born in Paris."}'),
        ("texts.csv", "Sentences\n\nID;Sentence\ns1;Born in Paris.\n"),
    ],
)
def test_texts_and_extractors_reach_the_decisions_and_the_page(file, tmp_path, name, texts):
    rows = [{"s": "ada", "p": "birthPlace", "o": "paris", "source": "s1", "model": model} for model in ("m2", "m1")]
    result = kgpop.populate(store_of(GRAPH), rows, texts=file(name, texts))
    row = decided(result)["ada birthPlace paris"]
    assert (row["text"], row["extractor"]) == ("Born in Paris.", "m1; m2")
    result.save_html("page.html")
    assert "Born in Paris." in (tmp_path / "page.html").read_text()


def test_rdf_statements_carry_text_and_extractor(file):
    name = file("a.ttl", '<< :ada :birthPlace :paris >> kgp:text "Born there." ; prov:wasAttributedTo "m1" .')
    assert read_candidates(name).select("text", "extractor", "scored").row(0) == ("Born there.", "m1", False)


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_decisions_come_back_from_a_spreadsheet_as_labels(file, tmp_path, suffix, encoding):
    graph = GRAPH + ':zürich :motto "a"@fr ; :code "01" .'
    rows = [("ada", "birthPlace", "Zürich"), ("lyon", "motto", '=Avant; "avant"'), ("lyon", "code", "06900")]
    kgpop.populate(store_of(graph), rows).save_decisions(f"out.{suffix}")
    with open(tmp_path / f"out.{suffix}", encoding="utf-8-sig") as saved:
        header, *cells = csv.reader(saved, delimiter="," if suffix == "csv" else "\t")
    csv.writer(text := io.StringIO(), delimiter=";").writerows(
        [[*header, "Verdict"], *([*row, "WAHR"] for row in cells)]
    )
    result = kgpop.populate(store_of(graph), rows, labels=file("labels.csv", text.getvalue().encode(encoding)))
    assert (len(result.accepted), result.unused_labels) == (3, [])
