import json
import random

import numpy as np
import pytest

import kgpop
from kgpop.extractor import model
from kgpop.extractor.sentences import read_sentences
from kgpop.shapes.vocabulary import ITSRDF
from tests.world import ROOT, WORLD, accepted, decided, facts, proposed, store_of, term, triple

EXAMPLES = ROOT / "examples"


def links(mention, **scores):
    return [(term(mention), ITSRDF.taIdentRef, term(entity), score) for entity, score in scores.items()]


@pytest.mark.parametrize("preset", ["default", kgpop.Paper(variant="JEG"), kgpop.Paper(variant="JIG")])
def test_the_relation_corrects_the_link(world, preset):
    before = facts(world)
    rows = [*proposed("m1 birthPlace m2 0.98"), *links("m1", player=1), *links("m2", team5=0.55, city5=0.45)]
    result = kgpop.populate(world, rows, preset=preset, write=True)
    assert facts(world) - before == {triple("player birthPlace city5")}
    assert f"{term('m2')} = {term('city5')}" in result.decisions["links"].item()


def test_a_mention_has_one_entity_in_all_its_pairs_and_mixes_with_linked_input(world):
    rows = proposed("m team team1 0.95", "m country land1 0.7", "m birthPlace city1 0.95", "plain team team1 0.9")
    result = kgpop.populate(world, [*rows, *links("m", one=0.7, other=0.3)], min_confidence=0.5)
    assert accepted(result) == {"one team team1", "one birthPlace city1", "plain team team1"}


def test_a_mention_or_a_blank_node_is_never_written(world, file):
    before = facts(world)
    result = kgpop.populate(
        world,
        file(
            "a.ttl",
            ":m a kgp:Mention . << :m :team :team1 >> kgp:confidence 0.9 . << :x :team _:b >> kgp:confidence 0.95 .",
        ),
    )
    assert [reason.partition(":")[0] for reason in result.decisions["reason"]] == ["unlinked", "unlinked"]
    assert facts(world) == before


def test_a_shared_name_is_linked_by_context_or_not_at_all():
    store = store_of(
        WORLD
        + ':city1 rdfs:label "Bryant" . :team1 rdfs:label "Bryant" . :city2 rdfs:label "Twin" . :city3 rdfs:label "Twin" .'
    )
    result = kgpop.populate(store, [(term("x"), "team", "Bryant", 0.95), (term("x"), "birth place", "Twin", 0.95)])
    assert accepted(result) == {"x team team1"}
    assert "could be any of several" in result.decisions.filter(decision="rejected")["reason"].item()


def test_the_pipeline_and_the_papers_confidence(world):
    rng = random.Random(0)
    scores = [round(rng.uniform(0.3, 0.99), 3) for _ in range(60)]
    rows = [
        row
        for n, score in enumerate(scores)
        for row in (*proposed(f"m{n} team team1 {score}"), *links(f"m{n}", **{f"e{n}": 0.8, "f": 0.1}))
    ]
    pipeline = decided(kgpop.populate(world, rows, preset=kgpop.Paper(baseline="pipeline")))
    for n, score in enumerate(scores):
        assert pipeline[f"e{n} team team1"]["confidence"] == pytest.approx(0.8 * score * (score > 0.5))
    labels = [(*triple(f"e{n} team team1"), score < 0.75) for n, score in enumerate(scores[:40])]
    learned = decided(kgpop.populate(world, rows, preset=kgpop.Paper(variant="JE"), labels=labels))
    by_score = [
        learned[f"e{n} team team1"]["confidence"]
        for n in sorted(range(40, 60), key=scores.__getitem__)
        if scores[n] > 0.5
    ]
    assert by_score == sorted(by_score, reverse=True) != sorted(by_score)


def test_from_text_to_graph():
    kgpop.extract(EXAMPLES / "graph.ttl", EXAMPLES / "sentences.txt").save("found.ttl")
    result = kgpop.populate(EXAMPLES / "graph.ttl", "found.ttl", dry_run=True)
    (scores,) = kgpop.evaluate(result.decisions, EXAMPLES / "gold.ttl").scores
    assert scores.right >= 20
    assert scores.precision >= 0.9


def test_chinese_text_and_a_graph_without_labels(file):
    people, places = (
        [f"{a}{b}明" for a in "赵钱孙李周吴" for b in "大小文志海"],
        [f"{a}{b}市" for a in "东西南北中新" for b in "安宁山江河"],
    )
    store = store_of(
        "".join(f":{person} :出生地 :{place} ." for person, place in zip(people[1:], places[1:], strict=True))
        + f":{people[0]} :朋友 :{places[0]}长 . :{places[0]} :属于 :某省 ."
    )
    text = "".join(f"{person}出生于{place}。" for person, place in zip(people, places, strict=True))
    found = kgpop.extract(store, file("text.txt", text))
    assert (found.summary["sentences"], found.summary["mentions"]) == (30, 60)
    found.save("found.ttl")
    assert f"{people[0]} 出生地 {places[0]}" in decided(kgpop.populate(store, "found.ttl"))


def test_no_pair_is_scored_by_a_model_that_trained_on_it():
    """With a feature of its own and a random label each, a pair could only be told by having been seen."""
    pairs = np.arange(90).repeat(5)
    label = np.random.default_rng(0).integers(2, size=90)[pairs]
    features = [[f"pair {n}"] for n in pairs]
    _, _, score = model.cross_fitted_scores(features, pairs % 3, np.arange(450), label, np.ones(450))
    assert score.max() < 0.7


@pytest.mark.parametrize(
    "record",
    [
        {"text": "ab", "mentions": [{"start": 1, "end": 9}]},
        {"text": "ab", "mentions": [{"start": 0, "end": float("inf")}]},
        {"words": "ab"},
        [3],
    ],
)
def test_bad_sentences_name_their_line(file, record):
    with pytest.raises(kgpop.InputError, match="line 2"):
        read_sentences(file("s.jsonl", json.dumps({"text": "fine"}) + "\n" + json.dumps(record)))
