"""Each kind of evidence moves the candidate that it is about, and not a plain one beside it."""

from dataclasses import dataclass, field, replace

import pytest
from scipy.special import logit

import kgpop
from kgpop.confidence.model import shipped_model
from kgpop.evidence import evidence_kinds
from tests.world import EX, WORLD, decided, said, store_of

CONTRADICTING = [said(f"p{n} birthPlace city{(n + 1) % 150}", extractor="bad") for n in range(60)]
MARRIED = "".join(f":p{n} :spouse :p{n + 1} . :p{n + 1} :spouse :p{n} .\n" for n in range(0, 60, 2))
CITIZENS = "".join(f":p{n} :citizen :land{n % 150 % 120} .\n" for n in range(1, 200))
MENTIONS = """<< :m1 :birthPlace :m2 >> kgp:confidence 0.8 . << :m1 its:taIdentRef :x >> kgp:confidence 0.6 .
<< :m2 its:taIdentRef :city1 >> kgp:confidence 0.9 . << :y :birthPlace :city2 >> kgp:confidence 0.8 ."""


@dataclass
class Scene:
    kind: str
    direction: int
    about: list
    """The first statement is the one that it moves."""
    plain: dict = field(default_factory=lambda: said("y birthPlace city9", 0.8))
    graph: str = ""
    words: str = ""


def ill_fitting(relation, others="team"):
    """Its extractor is sure of people, and unsure of the others, as subjects."""
    people = [said(f"p{n} {relation} thing{n}", 0.95) for n in range(40)]
    return [
        said(f"{others}1 {relation} thing", 0.7),
        *people,
        *(said(f"{others}{n} {relation} z{n}", 0.1) for n in range(2, 80)),
    ]


SCENES = [
    Scene("score", 1, [said("x birthPlace city1", 0.8)], said("y birthPlace city9", 0.5)),
    Scene("low_score", -1, [said("x birthPlace city1", 0.2)]),
    Scene("high_score", 1, [said("x birthPlace city1", 0.99)]),
    Scene("vote", 1, [said("x birthPlace city1")]),
    Scene("not_in_text", -1, [said("ada birthPlace city1", 0.8, text="Ada was born.")], words="does not name both"),
    Scene("in_text", 1, [said("ada birthPlace city1", 0.8, text="Ada's birth place: city1")], words="names both ends"),
    Scene("backwards", -1, [said("ada birthPlace city1", 0.7, text="city1 saw Ada")], words="object before"),
    Scene("repeats", 1, [said("x likes z", 0.8, source=s) for s in "abc"], words="several sources"),
    Scene("extractors", 1, [said("x birthPlace city1", 0.8, extractor=e) for e in "ab"], words="several extractors"),
    Scene("dissent", -1, [said(f"x likes {e == 'a'}", 0.7, extractor=e) for e in "abc"], words="other extractors"),
    Scene("inconsistency", -1, [said(f"x {'hates' if n else 'likes'} z", 0.7, source=f"s{n}") for n in range(4)]),
    Scene(
        "chance",
        -1,
        [said("x likes z", 0.7, source="s")]
        + [said(f"{end} sees v{end}{n}", 0.7, source=f"{end}{n}") for end in "xz" for n in range(5)],
        words="in many sources",
    ),
    Scene(
        "crowd",
        -1,
        [said(f"x{n} team team{n}", 0.7, source="long" if n < 8 else f"s{n}") for n in range(60)],
        words="more entities than is usual",
    ),
    Scene("contradictions", -1, [said("x likes z", extractor="bad"), *CONTRADICTING], words="another value than"),
    Scene(
        "relation_agreement",
        -1,
        [said("x birthPlace city1", extractor="bad"), *CONTRADICTING]
        + [said(f"city{n} country land{n}", extractor="bad") for n in range(60)]
        + [said(f"town{n} country land{n}", extractor="bad") for n in range(60)],
    ),
    Scene(
        "inventions",
        -1,
        [said("x likes z", extractor="bad")]
        + [said(f"ada likes val{n}", extractor="bad", text="Nothing") for n in range(60)],
    ),
    Scene("unchecked", -1, [said("x birthPlace city1")], words="can check few"),
    Scene("coverage", -1, [said(f"p{n} birthPlace city{n + 1}") for n in range(40)]),
    Scene("newcomer", 1, [said("x likes z", 0.8)], said("p1 likes v", 0.8), words="new to the graph"),
    Scene("better_partner", -1, [said("x likes a", 0.3, source="s"), said("x likes b", 0.9, source="s")]),
    Scene("listed", -1, [said(f"x likes v{n}", 0.7) for n in range(4)], words="other likes values too; its rival"),
    Scene("rivals", -1, [said(f"x birthPlace city{n}", 0.7, source=f"s{n}") for n in range(6)]),
    Scene("reverse", -1, [said("x team z", 0.7), said("z team x", 0.9)], words="its rival is z team x"),
    Scene(
        "explained",
        -1,
        [said("p1 likes city1", 0.7, source="s"), said("p1 birthPlace city1", 0.7, source="s")],
        words="also states a known fact",
    ),
    Scene("loop", -1, [said("x likes x", 0.8)], words="its subject is its object"),
    Scene(
        "clash",
        -1,
        [said("p0 knows p1", 0.8)],
        graph=MARRIED + "".join(f":p{n} :knows :p{n + 9} ." for n in range(30)),
        words="rarely goes with this one",
    ),
    Scene("implied", 1, [said("b spouse a", 0.8)], graph=f"{MARRIED} :a :spouse :b .", words="often comes with spouse"),
    Scene("habit", 1, [said("p0 team team5", 0.8)]),
    Scene("usual_object", 1, [said("x team team5", 0.8)], said("y birthPlace town", 0.8)),
    Scene("full", -1, [said("p5 team team6", 0.8)]),
    Scene("role_fit", 1, [said("p250 citizen land1", 0.8)], graph=CITIZENS),
    Scene("paths", 1, [said("p0 citizen land0", 0.8)], graph=CITIZENS, words="by a path"),
    Scene(
        "peers",
        1,
        [said("m0 speaks latin", 0.8)],
        graph=":m0 a :Monk ." + "".join(f":m{n} a :Monk ; :speaks :latin ." for n in range(1, 20)),
        words="share a neighbour or a class",
    ),
    Scene("graph_fit", -1, ill_fitting("owns"), words="is rare for the subject of a right owns"),
    Scene(
        "candidate_fit",
        -1,
        ill_fitting("owns", "crew")
        + [said(f"crew{n} sails w{n}", 0.95) for n in range(1, 80)]
        + [said(f"p{n} drives w{n}", 0.95) for n in range(40)],
    ),
    Scene(
        "soft_roles",
        -1,
        [said("p1 sails z", 0.8)],
        graph="".join(f":ship{n} :sails :sea{n % 3} ." for n in range(12)),
        words="subjects of sails never are",
    ),
    Scene(
        "soft_rival",
        -1,
        [said("x sails z", 0.7), said("x team team1", 0.9)],
        graph="".join(f":ship{n} :sails :sea{n % 3} ." for n in range(12)),
    ),
    Scene(
        "soft_rule",
        -1,
        [said('x height "2.3"^^<http://www.w3.org/2001/XMLSchema#decimal>', 0.8)],
        graph="".join(f":p{n} :height 1.{50 + n} ." for n in range(40)),
        words="a usual height is at least 1.5 and at most 1.89",
    ),
    Scene(
        "soft_class",
        -1,
        [said("m1 sails z", 0.8)],
        graph="".join(f":ship{n} a :Ship ; :sails :sea{n % 3} . :m{n} a :Monk ." for n in range(12)),
        words="is of type Ship",
    ),
    Scene(
        "soft_limit",
        -1,
        [said("ship1 flag b", 0.8)],
        graph="".join(f":ship{n} :flag :flag{n % 3} ." for n in range(30)),
        words="as many flag values as is usual",
    ),
]


def effects(kind, store, candidates):
    """The decisions, and the log-odds that the evidence adds to each."""
    model = shipped_model()
    without = replace(model, weights={**model.weights, kind: 0})
    full, less = (decided(kgpop.populate(store, candidates, model=one, dry_run=True)) for one in (model, without))
    return full, {name: logit(full[name]["confidence"]) - logit(less[name]["confidence"]) for name in full}


def name_of(statement):
    return " ".join(statement[part].replace(f"<{EX}", "").rstrip(">") for part in ("subject", "predicate", "object"))


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.kind)
def test_evidence_moves_only_what_it_is_about(scene):
    rows, effect = effects(scene.kind, store_of(WORLD + scene.graph), [*scene.about, scene.plain])
    assert scene.direction * effect[name_of(scene.about[0])] > 0.03
    assert effect[name_of(scene.plain)] == pytest.approx(0, abs=0.005)
    assert scene.words in rows[name_of(scene.about[0])]["reason"]


def test_a_doubtful_link_lowers_a_confidence(world, file):
    rows, effect = effects("doubtful_link", world, file("mentions.ttl", MENTIONS))
    assert effect["x birthPlace city1"] < -0.1
    assert effect["y birthPlace city2"] == 0
    assert "links are uncertain" in rows["x birthPlace city1"]["reason"]


def test_each_kind_has_a_scene_and_a_shipped_weight():
    kinds = {kind.name for kind in evidence_kinds()}
    assert kinds == {scene.kind for scene in SCENES} | {"doubtful_link"} == set(shipped_model().weights)


@pytest.mark.parametrize(
    ("subject", "value", "text"),
    [
        ("鲁迅", "绍兴", "鲁迅出生于浙江绍兴。"),
        ("Пушкин", "Москва", "Пушкин родился в Москве."),
        ("Gödel", "Brünn", "GODEL was born in Brunn."),
        ("นิด", "กรุงเทพ", "นิดเกิดที่กรุงเทพ"),
    ],
)
def test_text_is_read_in_any_script(subject, value, text):
    store = store_of(f'{WORLD} :x rdfs:label "{subject}" . :city1 rdfs:label "{value}" .')
    lacking = [
        effects("not_in_text", store, [said("x birthPlace city1", 0.8, text=one)])[1]["x birthPlace city1"]
        for one in (text, text[: len(subject) + 1])
    ]
    assert lacking[0] == 0 > lacking[1]
