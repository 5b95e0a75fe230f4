"""The confidence model as a whole: its steadiness, what it keeps, and the verifier."""

import json
import random
import statistics
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgpop
from kgpop.confidence.model import ConfidenceModel, shipped_model
from tests.world import ROOT, WORLD, accepted, decided, noisy_task, said, store_of

SCORES = st.integers(1, 100).map(lambda percent: percent / 100)
STATEMENTS = st.builds(
    said,
    st.builds(
        "{} {} {}".format,
        st.sampled_from(["p1", "p2", "x", "z"]),
        st.sampled_from(["birthPlace", "team", "likes"]),
        st.sampled_from(["city1", "city2", "team1", "z"]),
    ),
    SCORES | st.none(),
    source=st.sampled_from(["s1", "s2", "s3", None]),
    extractor=st.sampled_from(["a", "b", None]),
)
BATCHES = st.lists(STATEMENTS, min_size=1, max_size=12)
BAD_DAY = [said(f"p{n} birthPlace city{(n + 1) % 150}", 0.9, extractor="bad") for n in range(100)]
LONE = [said("x birthPlace city1", 0.9, extractor="bad")]


@pytest.fixture(scope="module")
def gate():
    with kgpop.Gate(store_of(WORLD)) as opened:
        yield opened


def confidences(result):
    return {name: row["confidence"] for name, row in decided(result).items()}


@given(BATCHES, SCORES, SCORES)
def test_a_higher_score_never_lowers_a_confidence(gate, batch, one, other):
    (name,) = confidences(gate.judge(batch[:1]))
    low, high = (
        confidences(gate.judge([batch[0] | {"confidence": score}, *batch[1:]]))[name] for score in sorted((one, other))
    )
    assert high >= low


@given(BATCHES)
def test_a_repeated_line_changes_nothing(gate, batch):
    assert gate.judge(batch + batch[:1] * 7).decisions.equals(gate.judge(batch).decisions)


@given(BATCHES, st.sampled_from(["p9 birthPlace city8", "p9 birthPlace city9", "u likes v", "u team land1"]), SCORES)
def test_one_more_candidate_moves_an_unrelated_one_only_slightly(gate, batch, triple, score):
    before, after = (confidences(gate.judge(batch + more)) for more in ([], [said(triple, score)]))
    assert {name: after[name] for name in before} == pytest.approx(before, abs=0.08)


@pytest.mark.parametrize("triple", ["x birthPlace city1", "p1 likes p2", "u knows v", "p0 team team5"])
def test_a_lone_good_score_is_accepted(gate, triple):
    assert accepted(gate.judge([said(triple, 0.9)])) == {triple}


@pytest.mark.parametrize("size", [1, 29, 30, 49, 50, 51, 500])
def test_no_number_of_rows_is_a_cliff(gate, size):
    rows = [said(f"n{n} team team{n % 110}", 0.95, source=f"s{n}") for n in range(size)]
    assert gate.judge(rows).summary["accepted"] == size


def test_many_sources_are_enough_without_a_score_and_one_is_not(gate):
    assert accepted(gate.judge([said("p1 likes p2", source=f"s{n}") for n in range(200)]))
    result = gate.judge([said("p1 likes p2", source="s")] * 200)
    assert not accepted(result)
    assert "these would help: the extractor's scores" in " ".join(result.notes)


def test_strangers_and_known_facts_leave_a_batch_as_it_was():
    graph, rows, _ = noisy_task()
    strangers = [(f"<urn:a:{n}>", rows[0][1], f"<urn:b:{n}>", 0.95, f"urn:{n}") for n in range(3000)]
    recited = [(*list(said(f"city{n} country land{n % 120}").values())[:3], 0.95, f"urn:{n}") for n in range(150)]
    with kgpop.Gate(store_of(graph)) as gate:
        own = confidences(gate.judge(rows))
        for more in (strangers, recited):
            among_more = confidences(gate.judge(rows + more))
            assert statistics.mean(abs(among_more[name] - own[name]) for name in own if own[name] > 0.5) < 0.02


def test_high_scores_that_do_not_tell_right_from_wrong_are_not_believed(gate):
    scores = random.Random(0)
    rows = [said(f"p{n} birthPlace city{(n + n % 2) % 150}", scores.uniform(0.85, 1)) for n in range(300)]
    row = decided(gate.judge([*rows, said("x birthPlace city1", 0.99)]))["x birthPlace city1"]
    assert row["decision"] == "rejected"
    assert "0.99, which counts for little" in row["reason"]


def test_a_saved_model_remembers_each_extractor(world):
    kgpop.populate(world, BAD_DAY).save_model("model.json")
    other = [LONE[0] | {"extractor": "good"}]
    assert accepted(kgpop.populate(world, LONE, dry_run=True))
    assert accepted(kgpop.populate(world, other, model="model.json", dry_run=True))
    row = decided(kgpop.populate(world, LONE, model="model.json"))["x birthPlace city1"]
    assert row["decision"] == "rejected"
    assert "its extractor often gives a subject another value" in row["reason"]


def test_a_batch_that_comes_again_is_not_learned_twice(world):
    first = kgpop.populate(world, BAD_DAY[:9] + LONE, dry_run=True)
    again = kgpop.populate(world, LONE + BAD_DAY[:9], model=first.model)
    assert (confidences(again), again.model) == (confidences(first), first.model)


def test_a_model_of_the_rest_gives_a_candidate_the_confidence_that_it_has_among_them(gate):
    model, whole = gate.judge(BAD_DAY).model, confidences(gate.judge(BAD_DAY + LONE))
    alone = confidences(kgpop.populate(store_of(WORLD), LONE, model=model))
    assert alone["x birthPlace city1"] == pytest.approx(whole["x birthPlace city1"], abs=0.02)


def test_verdicts_are_named_as_a_cause_and_kept_in_the_model(world):
    rows = [said(f"n{n} team team1", 0.9) for n in range(60)]
    result = kgpop.populate(world, rows, labels=[(*list(row.values())[:3], False) for row in rows[:40]])
    assert "its like were labelled wrong" in decided(result)["n59 team team1"]["reason"]
    assert not accepted(kgpop.populate(world, [said("x team team2", 0.9)], model=result.model))


def test_the_command_line_carries_a_model_from_day_to_day(cli, on_disk, file):
    day, lone = (
        file(name, "\n".join(map(json.dumps, rows))) for name, rows in (("a.jsonl", BAD_DAY), ("b.jsonl", LONE))
    )
    cli("populate", on_disk, day, "--save-model", "model.json")
    before = ConfidenceModel.load("model.json")
    result = cli("populate", on_disk, lone, "--model", "model.json", "--save-model", "model.json", "--json")
    assert json.loads(result.stdout)["accepted"] == 0
    assert ConfidenceModel.load("model.json").record["new", "bad", ""][1] == before.record["new", "bad", ""][1] + 1
    assert (
        "default preset"
        in cli("populate", on_disk, lone, "--preset", "paper", "--model", "model.json", status=2).output
    )


def test_stored_format_1_still_opens(world):
    model = ConfidenceModel.load(ROOT / "tests/stored/model-1.json")
    assert not accepted(kgpop.populate(world, LONE, model=model))
    model.save("again.json")
    assert ConfidenceModel.load("again.json") == model != shipped_model()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 2}', "its format version is 2"),
        ('{"format": 1,\n', "line 2: this is not valid JSON"),
        ('{"format": 1}', "it has no 'weights'"),
        ('{"format": 1, "weights": {"score": NaN}}', "nan is not a number"),
        ('{"format": 1, "weights": {}, "record": [[1, 2]]}', "not a model"),
        ('{"format": 1, "weights": {}, "record": [[1, 2, 3, 4, 5]]}', "not a model"),
        ('{"format": 1, "weights": {"score": 1e300}}', "too large"),
        ("[]", "not a model"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(world, file, content, cause):
    with pytest.raises(kgpop.InputError, match=f"model.json.*{cause}"):
        kgpop.populate(world, LONE, model=file("model.json", content))


@pytest.mark.skipif(not find_spec("transformers"), reason="needs the verify extra")
class TestVerify:
    def test_it_tells_a_statement_from_its_denial(self):
        store = store_of(WORLD + ':x rdfs:label "Ada" . :y rdfs:label "Bob" . :city1 rdfs:label "London" .')
        rows = [
            said("x birthPlace city1", 0.65, text="Ada was born in London."),
            said("y birthPlace city1", 0.85, text="Bob was born in Paris, and never saw London."),
        ]
        before = confidences(kgpop.populate(store, rows, dry_run=True))
        result = kgpop.populate(store, rows, verify=True)
        assert confidences(result)["x birthPlace city1"] > before["x birthPlace city1"]
        assert confidences(result)["y birthPlace city1"] < 0.5 < 0.8 < before["y birthPlace city1"]
        assert "the verifier does not find it" in decided(result)["y birthPlace city1"]["reason"]

    def test_a_folder_without_a_model_is_an_error(self, cli, on_disk, file, tmp_path):
        file("a.jsonl", json.dumps(LONE[0]))
        assert "cannot be loaded" in cli("populate", on_disk, "a.jsonl", "--verify", tmp_path, status=2).output
