"""The published models, against their literal pairwise forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import kgpop
from benchmarks import pairwise
from kgpop.paper import formulas
from kgpop.shapes.vocabulary import ITSRDF, KGP, RDF
from tests import strategies
from tests.world import accepted, decided, facts, proposed, store_of, term, triple


@given(strategies.graphs, strategies.scored_triples, st.sampled_from([None, 0, 0.2, 1]), st.sampled_from([-3, -0.6]))
def test_the_optimum_is_that_of_the_pairwise_model(graph, scores, alpha, threshold):
    paper = kgpop.Paper(style="hard" if alpha is None else "soft", alpha=alpha or 0, conflict_threshold=threshold)
    result = kgpop.populate(
        store_of(strategies.turtle(graph)), [(*row, score) for row, score in scores.items()], preset=paper
    )
    model = pairwise.relation_model(graph, {row: 2 * score for row, score in scores.items()}, alpha, threshold)
    assert result.objective == pytest.approx(pairwise.on_highs(model)[0]) == pytest.approx(result.bound)


mentions = st.sampled_from([f"<urn:m:{n}>" for n in range(5)])
link_scores = st.dictionaries(strategies.entities, strategies.scores, max_size=3).filter(
    lambda links: len(set(links.values())) == len(links)
)
relation_scores = st.permutations([0.43, 0.31, 0.12]).flatmap(
    lambda scores: st.lists(strategies.relations, min_size=1, unique=True).map(
        lambda names: dict(zip(names, scores, strict=False))
    )
)


@given(
    strategies.graphs,
    st.dictionaries(strategies.entities, st.sampled_from([term("A"), term("B")])),
    st.dictionaries(mentions, link_scores, min_size=3).filter(lambda links: any(links.values())),
    st.dictionaries(st.tuples(mentions, mentions).filter(lambda pair: pair[0] != pair[1]), relation_scores, min_size=2),
    st.sampled_from(["JE", "JEG"]),
)
def test_the_joint_optimum_is_that_of_the_literal_model(graph, types, links, pairs, variant):
    roles = pairwise.role_sets(graph)
    everyone = len(set().union(*roles.values()))

    def preference(entity, role):
        return float(any(other == entity or types.get(other, 0) == types.get(entity) for other in roles.get(role, ())))

    def conflict(a, b):
        if variant == "JE" or a == b or a not in roles or b not in roles:
            return False
        return len(roles[a].keys() & roles[b].keys()) * everyone / len(roles[a]) / len(roles[b]) < math.exp(-0.1)

    rows = [
        (mention, ITSRDF.taIdentRef, entity, score) for mention in links for entity, score in links[mention].items()
    ]
    rows += [
        (a, relation, b, score, f"{a}{b}") for (a, b), scores in pairs.items() for relation, score in scores.items()
    ]
    rows += [(mention, RDF.type, KGP.Mention) for pair in pairs for mention in pair]
    store = store_of(strategies.turtle(graph | {(entity, RDF.type, kind) for entity, kind in types.items()}))
    result = kgpop.populate(store, rows, preset=kgpop.Paper(variant=variant, conflict_threshold=-0.1))
    assert result.objective == pytest.approx(
        pairwise.on_highs(pairwise.joint_model(links, pairs, preference, conflict))[0]
    )


def test_implicit_preferences_are_what_als_wr_converges_to(monkeypatch):
    monkeypatch.setattr(formulas, "ALS_RANK", 2)
    monkeypatch.setattr(formulas, "ALS_LAMBDA", 0.05)
    rng = np.random.default_rng(0)
    held = (rng.random((40, 6)) < np.repeat([[0.9] * 3 + [0.1] * 3, [0.1] * 3 + [0.9] * 3], 20, axis=0)).astype(float)
    relations = rng.random((6, 2))
    for _ in range(500):
        entities = np.linalg.solve(relations.T @ relations + 0.05 * 6 * np.eye(2), relations.T @ held.T).T
        relations = np.linalg.solve(entities.T @ entities + 0.05 * 40 * np.eye(2), entities.T @ held).T
    fitted = entities @ relations.T
    left, right = formulas.implicit_preferences(csr_array(held), csr_array(held.T @ held), 40)
    assert left @ right.T == pytest.approx(
        (fitted - fitted.mean(1, keepdims=True)) / fitted.std(1, keepdims=True), abs=1e-6
    )


def test_weights_keep_three_relations_a_sentence_and_add_the_best_score(world):
    rows = [(*triple(f"x {name} y"), score, "s1") for name, score in zip("abcd", (0.3, 0.25, 0.2, 0.15), strict=True)]
    rows += [(*triple("x a y"), 0.5, "s2"), (*triple("x e y"), 0.05, "s2")]
    result = kgpop.populate(world, rows, preset="paper")
    assert {name: row["weight"] for name, row in decided(result).items()} == {
        "x a y": 1.3,
        "x b y": 0.5,
        "x c y": 0.4,
        "x d y": 0,
        "x e y": 0,
    }
    assert accepted(result) == {"x a y", "x b y", "x c y"}


@pytest.mark.parametrize(
    ("settings", "winners"),
    [
        ({}, {"x country y", "z country y"}),
        ({"baseline": "greedy"}, {"x birthPlace y"}),
        ({"baseline": "none"}, {"x birthPlace y", "x country y", "z country y"}),
        ({"baseline": "mintz"}, {"x birthPlace y", "z country y"}),
        ({"clues": ["subject-subject"]}, {"x birthPlace y", "z country y"}),
        ({"clues": ["unique-object"]}, {"x birthPlace y", "x country y", "z country y"}),
    ],
)
def test_baselines_and_single_kinds_of_clue(world, settings, winners):
    rows = [(*row, "one sentence") for row in proposed("x birthPlace y 0.5", "x country y 0.4", "z country y 0.3")]
    assert accepted(kgpop.populate(world, rows, preset=kgpop.Paper(**settings))) == winners


def test_the_preset_writes_only_when_told_to(world):
    before, rows = facts(world), proposed("x birthPlace y 0.5")
    assert kgpop.populate(world, rows, preset="paper").written == 0
    assert facts(world) == before
    assert kgpop.populate(world, rows, preset="paper", write=True).written == 1
    assert facts(world) == before | {triple("x birthPlace y")}
