"""The `populate` command."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import kgpop
from kgpop.cli.cluster import cluster, scheduler_option
from kgpop.cli.options import graph_argument, json_option, ledger_option, preset_options
from kgpop.cli.output import progress_bar, report, say, table
from kgpop.cli.program import Program
from kgpop.files import check_outputs
from kgpop.settings import MIN_CONFIDENCE, QUESTIONS, TIME_LIMIT, VERIFIER

if TYPE_CHECKING:
    from kgpop import Connection

_SHARE = click.FloatRange(0, 1)


@click.command(cls=Program.command_class)
@graph_argument("graph", "write_graph", "update_url", "timeout")
@click.argument("candidates", nargs=-1, required=True)
@click.option("--shapes", metavar="FILE", multiple=True, help="More shapes, or mined ones; repeatable.")
@click.option("--only-shapes", is_flag=True, help="Do not add mined clues to shapes written by hand.")
@click.option("--labels", metavar="FILE", multiple=True, help="A curator's right and wrong verdicts; repeatable.")
@click.option("--retract", is_flag=True, help="Remove the graph's facts that are labelled wrong.")
@click.option("--questions", metavar="FILE", help="Write the candidates most worth a verdict, as a labels file.")
@click.option("--ask", type=click.IntRange(1), default=QUESTIONS, show_default=True, help="How many questions.")
@ledger_option
@click.option("--min-confidence", type=_SHARE, help=f"Accept nothing below this.  [default: {MIN_CONFIDENCE}]")
@click.option("--dry-run", is_flag=True, help="Decide, but leave the graph as it is.")
@click.option("--decisions", metavar="FILE", help="Write every decision, as .jsonl, .tsv or .csv.")
@click.option("--report", "report_file", metavar="FILE", help="Write the rejections as a SHACL report.")
@click.option("--html", metavar="FILE", help="Write a page for reviewing the decisions.")
@click.option("-o", "--output", metavar="FILE", help="Write the accepted triples: .ttl, .nt, or .ru for an update.")
@click.option("--format", help="The candidates' format, where the file does not show it.")
@click.option("--map", metavar="FILE", help="The graph's relations for other names of them, and for their inverses.")
@click.option("--texts", metavar="FILE", help="The text of each source.")
@click.option("--strict", is_flag=True, help="Stop at the first bad record, rather than reject it.")
@click.option("--default-confidence", type=_SHARE, help="For candidates without one. They count as votes.")
@click.option("--new-entities", metavar="BASE_IRI", help="Make entities here for names that match nothing.")
@click.option("--model", metavar="FILE", help="Judge with a model that --save-model wrote.")
@click.option("--save-model", metavar="FILE", help="Write the model, with what this run has taught it.")
@click.option(
    "--verify",
    metavar="[MODEL]",
    is_flag=False,
    flag_value=VERIFIER,
    help="Check close calls against their text with an entailment model.",
)
@click.option(
    "--time-limit",
    type=float,
    default=TIME_LIMIT,
    show_default=True,
    help="Seconds for the solver, and for other SHACL.",
)
@scheduler_option
@json_option
@click.option("--write", is_flag=True, help="Let the paper's preset change the graph.")
@preset_options()
def populate(graph: "Connection", candidates: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Write the best consistent set of candidates to the graph."""
    files = [options.pop(name) for name in ("decisions", "output", "report_file", "html", "questions", "save_model")]
    (decisions, output, *others, model_file), ask = files, options.pop("ask")
    inputs = [graph.path, options["map"], options["texts"], *options["labels"], *candidates, *options["shapes"]]
    check_outputs(files, [*inputs, graph.ledger_path(options["ledger"])])
    kgpop.Population.check_names(decisions=others[-1])
    check_outputs([decisions, output, *others], [options["model"]])  # a model may be saved over its earlier self
    kgpop.Population.check_names(decisions=decisions, accepted=output)
    if model_file and options["preset"] != "default":
        raise click.UsageError("--save-model goes with the default preset")
    options |= {name: options[name] or None for name in ("shapes", "labels")}
    options["dry_run"] |= bool(output) and graph.is_file
    with cluster(options.pop("scheduler")) as executor, progress_bar() as progress:
        result = kgpop.populate(graph, candidates, executor=executor, progress=progress, **options)
    summary = result.summary
    text = "{candidates:,} candidates: {accepted:,} accepted, {rejected:,} rejected, {known:,} known".format_map(
        summary
    )
    text += "".join(f"\n{line}" for line in (*_failures(summary), *_measures(summary)))
    text += f"\n{result.written:,} triples written in run {result.run}" if result.run else "\nthe graph is unchanged"
    text += f", which also stands behind {result.restated:,} of earlier runs" * bool(result.restated)
    text += f"; {len(result.review.retracted):,} retracted" * bool(result.run and result.review.retracted)
    for label in result.unused_labels:
        say(f"unused label: {label}")
    try:
        savers: tuple[Callable[[str], None], ...] = result.save_decisions, result.save_accepted, result.save_report
        savers += partial(result.save_html, count=ask), partial(result.save_questions, count=ask), result.save_model
        for path, save in zip(files, savers, strict=True):
            if path:
                save(path)
    finally:  # the user must learn of a write even if a file fails
        report(summary, text, as_json=as_json)


def _measures(summary: dict[str, Any]) -> Iterator[str]:
    if "low" in summary["precision"]:
        yield "accepted without a verdict: {estimate:.0%} right (90% interval: {low:.0%} to {high:.0%})".format_map(
            summary["precision"]
        )
    if changed := summary["changed_by_verdicts"]:
        yield f"verdicts changed {changed:,} other decisions"


def _failures(summary: dict[str, Any]) -> Iterator[str]:
    from kgpop.shapes.terms import local_name

    if any(summary["failed"].values()):
        counts = "{names:,} on names, {relations:,} on relations, {values:,} on values, {records:,} as bad records"
        yield f"of the rejected, these failed before judging: {counts.format_map(summary['failed'])}"
    if unmatched := summary["unmatched_relations"]:
        rows = (
            [one["name"][:40], one["statements"], ", ".join(map(local_name, one["nearest"])) or None]
            for one in unmatched
        )
        yield table(["unmatched relation (see --map)", "statements", "nearest in the graph"], rows)
