import json
import subprocess
import sys
from pathlib import Path

import click
import pyoxigraph as ox
import pytest

import kgpop
from kgpop.cli import main
from tests.world import ROOT, WORLD, facts, triple

EXAMPLES = ROOT / "examples"
GOOD = "<< :x :birthPlace :city1 >> kgp:confidence 0.9 ."


def test_the_example_shows_each_kind_of_conflict(cli):
    cli("load", "store", EXAMPLES / "graph.ttl")
    Path("shapes.ttl").write_text(cli("mine", "store").stdout)
    summary = json.loads(
        cli(
            "populate",
            "store",
            EXAMPLES / "candidates.ttl",
            "--shapes",
            "shapes.ttl",
            "--decisions",
            "d.jsonl",
            "--json",
        ).stdout
    )
    assert [summary[name] for name in ("candidates", "accepted", "rejected", "known", "undecided", "written")] == [
        14,
        5,
        8,
        1,
        2,
        5,
    ]
    assert set(summary["seconds"]) == {"read", "mine", "score", "solve", "write"}
    clues = {json.loads(line)["clue"] for line in Path("d.jsonl").read_text().splitlines()} - {None}
    assert len(clues) == 5
    assert (
        json.loads(cli("evaluate", "d.jsonl", "--gold", EXAMPLES / "gold.ttl", "--json").stdout)["results"][0][
            "precision"
        ]
        == 1
    )
    cli("validate", "store", "--shapes", "shapes.ttl")
    assert summary["run"] in cli("undo", "store").stdout
    assert cli("undo", "store", summary["run"]).stdout.startswith("5 triples")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("populate store empty.csv", 0, "no candidates"),
        ("populate store none.ttl --preset paper", 0, "no candidates"),
        ("mine none.ttl", 2, "the graph is empty"),
        ("populate none.ttl good.ttl --dry-run", 0, "the graph is empty"),
        ("populate store good.ttl --graph urn:typo", 2, "leave out --graph"),
        ("mine typo", 2, "no such store"),
        ("populate typo good.ttl", 2, "no such store"),
        ("populate store typo.ttl", 2, "typo.ttl: No such file"),
        ("mine .", 2, "not an Oxigraph store"),
        ("load . good.ttl", 2, "not an Oxigraph store"),
        ("load world.ttl good.ttl", 2, "needs an Oxigraph folder"),
        ("populate store broken.ttl", 2, "broken.ttl, line 5"),
        ("populate world.ttl good.ttl", 2, "never rewrites"),
        ("populate world.ttl good.ttl -o world.ttl", 2, "also an input"),
        ("populate store good.ttl --decisions out.xlsx", 2, "must end in"),
        ("populate store good.ttl --report no/report.ttl", 2, "cannot write"),
        ("populate store good.ttl --alpha 2", 2, "goes with --preset paper"),
        ("populate store good.ttl --format nonsense", 2, "no format 'nonsense'"),
    ],
)
def test_clear_messages_and_nothing_changed(cli, on_disk, file, arguments, status, message):
    for name, content in {"empty.csv": "", "none.ttl": "", "good.ttl": GOOD, "broken.ttl": ":a :b"}.items():
        file(name, content)
    files, before = set(Path().iterdir()), facts(ox.Store.read_only(on_disk))
    assert message in cli(*arguments.split(), status=status).stderr
    assert (set(Path().iterdir()), facts(ox.Store.read_only(on_disk))) == (files, before)


def test_a_locked_store(cli, on_disk, file):
    holder = ox.Store(on_disk)
    for command in ("populate", "load"):
        assert "is locked" in cli(command, on_disk, file("good.ttl", GOOD), status=3).stderr
    assert triple("x birthPlace city1") not in facts(holder)


def test_a_file_graph_gives_its_triples_to_the_output(cli, file):
    cli("populate", file("world.ttl", WORLD), file("good.ttl", GOOD), "-o", "new.nt")
    assert Path("new.nt").read_text() == " ".join(triple("x birthPlace city1")) + " .\n"


def test_validate_fails_on_a_violation(cli, on_disk, file):
    cli("mine", on_disk, "-o", "shapes.ttl")
    result = cli(
        "validate",
        file("bad.ttl", WORLD + ":p1 :birthPlace :city2 ."),
        "--shapes",
        "shapes.ttl",
        "--report",
        "report.ttl",
        status=1,
    )
    assert "each subject of birthPlace has at most 1 object" in result.stdout
    assert "sh:conforms false" in Path("report.ttl").read_text()


def test_evaluate(cli, file):
    rows = [
        ("a", "accepted", 4),
        ("b", "accepted", 3),
        ("c", "accepted", 2),
        ("d", "accepted", 1),
        ("e", "rejected", 9),
        ("f", "known", 9),
    ]
    lines = ["\t".join([*triple(f"{name} p o"), decision, "0.5", str(weight)]) for name, decision, weight in rows]
    decisions = file("d.tsv", "\n".join(["subject\tpredicate\tobject\tdecision\tconfidence\tweight", *lines]))
    gold = file("gold.ttl", ":a :p :o . :c :p :o . :e :p :o . :f :p :o .")
    (scores,) = json.loads(cli("evaluate", decisions, "--gold", gold, "--plot", "plot.png", "--json").stdout)["results"]
    assert [scores[name] for name in ("precision", "recall", "peak_f1")] == pytest.approx([1 / 2, 2 / 3, 2 / 3])
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_help_imports_nothing_heavy():
    code = "import sys, kgpop.cli; print(*{'numpy', 'polars', 'pyoxigraph', 'rdflib', 'rich'} & set(sys.modules))"
    assert not subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout.strip()


def test_an_error_that_is_kept_does_not_keep_the_lock(on_disk, file):
    kept = []
    for verb in (kgpop.populate, kgpop.load, kgpop.undo):
        with pytest.raises(kgpop.InputError) as error:
            verb(on_disk, "missing")
        kept.append(error)
    assert kgpop.populate(on_disk, file("good.ttl", GOOD)).written == 1


def test_labels_repeat_and_no_other_option_keeps_just_its_last_value(cli, on_disk, file):
    candidates = file("c.ttl", GOOD + GOOD.replace(":x", ":y"))
    monday, tuesday, dispute = (
        file(f"{n}.csv", f"s,p,o,verdict\n{triple(name)[0]},birthPlace,city1,{verdict}\n")
        for n, (name, verdict) in enumerate([("x", "wrong"), ("y", "wrong"), ("y", "right")])
    )
    assert "0 accepted" in cli("populate", on_disk, candidates, "--labels", monday, "--labels", tuesday).stdout
    assert (
        "1.csv, line 2 and 2.csv, line 2"
        in cli("populate", on_disk, candidates, "--labels", tuesday, "--labels", dispute, status=2).stderr
    )
    for name, command in main.commands.items():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                twice = [option.opts[0], *["1"] * option.nargs, option.opts[-1], *["2"] * option.nargs]
                assert "only once" in cli(name, *"abcd"[: 4 if name == "explain" else 2], *twice, status=2).stderr
