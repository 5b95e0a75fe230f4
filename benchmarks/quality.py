"""How right the decisions are."""

from functools import partial

import kgpop
from benchmarks.inputs import TASKS, Inputs, forget
from benchmarks.measure import Rows, Setup, command_line
from kgpop.paper.settings import CLUE_KINDS, VARIANTS
from kgpop.verbs.evaluate import Scores


def _cells(scores: Scores) -> dict[str, object]:
    return {
        "peak F1": f"{100 * scores.peak_f1:.1f}",
        "right facts": scores.right,
        "precision": f"{scores.precision:.1%}",
    }


def quality(inputs: Inputs) -> Rows:
    """The paper's method, its baselines and its ablation."""
    methods: dict[str, dict[str, object]] = {
        "paper": {"preset": "paper"},
    }
    methods["paper, soft"] = {"preset": kgpop.Paper(style="soft")}
    methods |= {f"baseline {name}": {"preset": kgpop.Paper(baseline=name)} for name in ("none", "mintz", "greedy")}
    methods |= {f"paper, only {kind}": {"preset": kgpop.Paper(clues=[kind])} for kind in CLUE_KINDS}
    for name in TASKS:
        task = inputs.task(name)
        for method, options in methods.items():
            result = kgpop.populate(task.store, task.candidates, dry_run=True, **options)
            (scores,) = kgpop.evaluate(result.decisions, inputs.data / name / "gold.nt.gz").scores
            yield {"task": name, "method": method, **_cells(scores), "objective": f"{result.objective:.3f}"}


def mentions(inputs: Inputs) -> Rows:
    """The second paper's joint linking."""
    folder, store = inputs.data / "dbpedia", inputs.task("dbpedia").store
    methods = {
        "pipeline": ["--preset=paper", "--baseline=pipeline"],
    }
    variants = {variant: ["--preset=paper", "--variant", variant] for variant in VARIANTS}
    for method, options in (methods | variants).items():
        decisions, candidates = inputs.work / "decisions.jsonl", folder / "mentions.ttl.gz"
        options += ["--dry-run", "--json", "--decisions", decisions]
        run = command_line("populate", store, candidates, *options, setup=Setup(partial(forget, store)))
        (scores,) = kgpop.evaluate(decisions, folder / "gold.nt.gz").scores
        gap = f"{run.json['bound'] / run.json['objective'] - 1:.3%}"
        yield {"method": method, "run": run, **_cells(scores), "top 100": f"{scores.top.get(100, 0):.0%}", "gap": gap}
