from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop.loaders.dates import read_date
from kgpop.loaders.numbers import read_quantity
from kgpop.shapes.vocabulary import XSD
from tests.world import EX, facts, store_of, term

GRAPH = """
:ada :knows :a . :a :born "1623-06-19"^^xsd:date ; :founded "1850"^^xsd:gYear ; :seen "2020-01-01T10:00:00Z"^^xsd:dateTime ;
  :population 2100000 ; :area 105.4 ; :coastal true ; :heightInMetres 1.7 ; :mass 70.5 ; :office "Member of the Senate"@en ;
  :length "2.5"^^<http://dbpedia.org/datatype/kilometre> .
:mass <http://qudt.org/schema/qudt/hasUnit> <http://qudt.org/vocab/unit/KiloGM> .
"""


@pytest.fixture(scope="module")
def judged():
    with kgpop.Gate(store_of(GRAPH)) as gate:
        yield lambda relation, text: gate.judge([("ada", relation, text, 0.9)]).decisions.row(0, named=True)


@pytest.mark.parametrize(
    ("relation", "text", "value"),
    [
        ("born", "December 10th, 1815", "1815-12-10"),
        ("born", "10. Dezember 1815", "1815-12-10"),
        ("born", "1840年4月2日", "1840-04-02"),
        ("born", "13/4/1840", "1840-04-13"),
        ("born", "1840-04-02 00:00:00", "1840-04-02"),
        ("founded", "2 May 1999", "1999"),
        ("seen", "14 March 1879", "1879-03-14T00:00:00Z"),
        ("population", "1,234", "1234"),
        ("population", "1 409 670 000", "1409670000"),
        ("population", "522250.0", "522250"),
        ("population", "2.5 million", "2500000"),
        ("population", "twenty-one", "21"),
        ("area", "47,87", "47.87"),
        ("area", "1.234,5", "1234.5"),
        ("area", "−3.5", "-3.5"),
        ("coastal", "FALSE", "false"),
        ("coastal", "Yes", "true"),
        ("heightInMetres", "185 cm", "1.85"),
        ("mass", "1500 (grams)", "1.5"),
        ("length", "500 metres", "0.5"),
        ("office", "member of the senate", "Member of the Senate"),
    ],
)
def test_values_as_people_write_them(judged, relation, text, value):
    (example,) = (row[2] for row in facts(store_of(GRAPH)) if row[1] == term(relation))
    assert judged(relation, text)["object"] == f'"{value}"' + example.rpartition('"')[2]


@pytest.mark.parametrize(
    ("relation", "text", "cause"),
    [
        ("born", "2.4.1840", "is ambiguous"),
        ("born", "1840", "gives only a year"),
        ("born", "May 1840", "gives only a month"),
        ("born", "31 February 1840", "not a valid date"),
        ("born", "before 2 May 1840", "not a valid date"),
        ("born", "2 May", "not a valid date"),
        ("born", "yesterday", "not a valid date"),
        ("population", "421.878", "is ambiguous"),
        ("population", "12.5", "not a valid integer"),
        ("population", "10-20", "not a valid integer"),
        ("population", "11 July 1907", "not a valid integer"),
        ("area", "1,234", "is ambiguous"),
        ("area", "12 km2", "does not show the relation's unit"),
        ("mass", "3 metres", "cannot be converted"),
        ("coastal", "maybe", "not a valid boolean"),
        ("office", "not specified", "placeholder"),
        ("office", "string", "placeholder"),
    ],
)
def test_nothing_is_guessed(judged, relation, text, cause):
    assert cause in judged(relation, text)["reason"]


@given(st.dates().filter(lambda day: day.year >= 1000), st.sampled_from(["%d %B %Y", "%b %d, %Y", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y"]))  # fmt: skip
def test_a_date_is_read_rightly_or_is_ambiguous(day, layout):
    if layout in ("%d/%m/%Y", "%m/%d/%Y") and day.month != day.day <= 12:
        with pytest.raises(ValueError, match="ambiguous"):
            read_date(day.strftime(layout), XSD.date, is_utc=False)
    else:
        assert read_date(day.strftime(layout), XSD.date, is_utc=False) == day.isoformat()


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_are_read(number, marks):
    text = f"{number:,}".translate(str.maketrans(",.", marks))
    assert read_quantity(text, is_whole=False) == (Decimal(number), None)


def test_known_and_gold_compare_by_value(file):
    result = kgpop.populate(
        store_of(GRAPH), [("a", "area", '"105.40"^^' + XSD.double, 0.9), ("ada", "area", "7.50", 0.9)]
    )
    assert (result.summary["known"], result.summary["accepted"]) == (1, 1)
    result.save_decisions("decisions.csv")
    for gold in (file("gold.ttl", ":ada :area 7.5e0 ."), file("gold.csv", f"s,p,o\n{EX}ada,{EX}area,7.5\n")):
        assert kgpop.evaluate(["decisions.csv"], gold=gold).scores[0].right == 1


@pytest.mark.parametrize(
    "table",
    [
        ":START_ID,:END_ID,:TYPE\nLyon,522250,population\n",
        "id\tnode1\tlabel\tnode2\ne1\tLyon\tpopulation\t522250\n",
        "头实体,尾实体,关系\nLyon,522250,population\n",
        ",0,1,2\n0,Lyon,population,522250\n",
        "Lyon,population,522250\r",
    ],
)
def test_a_table_dump_knows_its_header_and_keeps_values(file, table):
    kgpop.load(store := store_of(""), file("dump.csv", table), base=EX)
    assert facts(store) == {(term("Lyon"), term("population"), f'"522250"^^{XSD.integer}')}


@pytest.mark.parametrize(
    ("cell", "loaded"),
    [
        ("22 Apr 1840", f'"1840-04-22"^^{XSD.date}'),
        ("4/22/1840", f'"1840-04-22"^^{XSD.date}'),
        ("2.4.1840", '"2.4.1840"'),
        ("1,234,567", f'"1234567"^^{XSD.integer}'),
        ("1,234", '"1,234"'),
        ("06900", '"06900"'),
        ("Apollo 11 1969", term("Apollo_11_1969")),
    ],
)
def test_a_value_in_a_table_dump_never_becomes_an_entity(file, cell, loaded):
    kgpop.load(store := store_of(""), file("dump.tsv", f"a\tp\t{cell}\n"), base=EX)
    assert facts(store) == {(term("a"), term("p"), loaded)}
