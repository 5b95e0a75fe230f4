"""How right the decisions are."""

import polars as pl

import kgpop
from benchmarks.inputs import TASKS, Inputs, read_ntriples
from benchmarks.measure import Rows, command_line
from kgpop.paper.settings import CLUE_KINDS, VARIANTS
from kgpop.shapes.terms import TRIPLE
from kgpop.verbs.evaluate import Scores


def _cells(scores: Scores) -> dict[str, object]:
    return {
        "peak F1": f"{100 * scores.peak_f1:.1f}",
        "right facts": scores.right,
        "precision": f"{scores.precision:.1%}",
    }


def quality(inputs: Inputs) -> Rows:
    """The default beside the paper's method, its baselines and its ablation."""
    methods: dict[str, dict[str, object]] = {
        "default": {},
        "default, no threshold": {"min_confidence": 0},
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


def trust(inputs: Inputs) -> Rows:
    """Whether hard clues spare the gold facts, and whether confidence means what it says."""
    for name in TASKS:
        task, gold = inputs.task(name), read_ntriples(inputs.data / name / "gold.nt.gz")
        # All gold facts at once, so that clashes among them count too.
        offered = kgpop.populate(task.store, [(*row, 0.5) for row in gold.rows()], dry_run=True, min_confidence=0)
        new = kgpop.populate(task.store, task.candidates, dry_run=True).decisions.filter(pl.col("decision") != "known")
        new = new.join(gold.with_columns(right=1), on=TRIPLE, how="left").with_columns(pl.col("right").fill_null(0))
        fifths = new.group_by((pl.col("confidence") * 5).floor().clip(0, 4).alias("fifth")).agg(
            pl.len(), error=(pl.col("right") - pl.col("confidence")).mean()
        )
        errors = fifths.filter(pl.col("len") >= 100).sort("fifth")["error"]
        yield {
            "task": name,
            "gold that hard clues reject": f"{offered.decisions['clue'].is_not_null().mean():.2%}",
            "share right less mean confidence, by fifth": " ".join(f"{error:+.2f}" for error in errors),
            "hard uniqueness that Freebase declares": _declared(inputs) if name == "freebase" else "",
        }


def _declared(inputs: Inputs) -> str:
    declared = pl.read_csv(inputs.data / "freebase" / "declared-unique.tsv", separator="\t")
    unique = kgpop.mine(inputs.task("freebase").store).relations.filter(max_objects="1 (hard)")
    both = declared.join(unique.select(pl.col("relation").str.strip_chars("<>")), on="relation")
    return f"{both['unique'].sum()} of {len(both)}"


def mentions(inputs: Inputs) -> Rows:
    """Joint linking, on the task's mentions and on those that `extract` finds."""
    folder, store, found = (inputs.data / "dbpedia", inputs.task("dbpedia").store, inputs.work / "extracted.ttl")
    methods = {
        "default": [],
        "default, no threshold": ["--min-confidence", 0],
        "pipeline": ["--preset=paper", "--baseline=pipeline"],
    }
    variants = {variant: ["--preset=paper", "--variant", variant] for variant in VARIANTS}
    yield {
        "input": "sentences",
        "method": "extract",
        "run": command_line("extract", store, folder / "sentences.jsonl.gz", "-o", found),
    }
    for name, candidates, chosen in (
        ("mentions", folder / "mentions.ttl.gz", methods | variants),
        ("extracted", found, methods),
    ):
        for method, options in chosen.items():
            decisions = inputs.work / "decisions.jsonl"
            run = command_line("populate", store, candidates, "--dry-run", "--json", "--decisions", decisions, *options)
            (scores,) = kgpop.evaluate(decisions, folder / "gold.nt.gz").scores
            gap = f"{run.json['bound'] / run.json['objective'] - 1:.3%}"
            yield {
                "input": name,
                "method": method,
                "run": run,
                **_cells(scores),
                "top 100": f"{scores.top.get(100, 0):.0%}",
                "gap": gap,
            }
