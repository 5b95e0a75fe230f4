"""The commands."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import kgpop
from kgpop.cli.cluster import cluster, scheduler_option
from kgpop.cli.options import MINING_SETTINGS, graph_argument, json_option, ledger_option, preset_options
from kgpop.cli.output import progress_bar, report, say, table, write_out
from kgpop.cli.populate import populate
from kgpop.cli.program import Program
from kgpop.errors import InputError
from kgpop.files import check_outputs

if TYPE_CHECKING:
    from kgpop import Connection

_ROWS = 20


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="kgpop")
def main() -> None:
    """Grow a knowledge graph from noisy candidate triples, and keep it consistent.

    GRAPH is an Oxigraph folder, a SPARQL endpoint's URL, or an RDF file.
    """


@main.command()
@graph_argument("graph")
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@click.option("--format", help="freebase, hudong, table or an RDF syntax, where the file does not show it.")
@click.option(
    "--base", metavar="IRI", help="What relative IRIs resolve against, and the namespace for names in a table."
)
@click.option("--strict", is_flag=True, help="Stop at the first bad line.")
@json_option
def load(graph: "Connection", dumps: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Load dumps into an Oxigraph store. `-` is standard input."""
    with progress_bar() as progress:
        loaded = kgpop.load(
            graph, dumps, on_skip=lambda message: say(f"skipped {message}"), progress=progress, **options
        )
    text = f"{loaded.loaded:,} triples loaded, {loaded.repaired:,} lines repaired, {loaded.skipped:,} skipped"
    report(asdict(loaded), text, as_json=as_json)


@main.command()
@graph_argument("graph", "timeout")
@click.option("-o", "--output", metavar="FILE", help="Write the shapes here, not to standard output.")
@click.option("--relations", metavar="FILE", help="Mine only these relations, one IRI or name a line.")
@click.option("--html", metavar="FILE", help="Write a page that shows the clues.")
@scheduler_option
@json_option
@preset_options(MINING_SETTINGS)
def mine(graph: "Connection", output: str | None, html: str | None, as_json: bool, **options: Any) -> None:
    """Mine what the graph's relations require, as SHACL shapes."""
    from kgpop.shapes.terms import local_name

    check_outputs([output, html], [graph.path, options["relations"]])
    with cluster(options.pop("scheduler")) as executor, progress_bar() as progress:
        mined = kgpop.mine(graph, executor=executor, progress=progress, **options)
    piped = not (output or html or as_json)
    if output:
        mined.save(output)
    if html:
        mined.save_html(html)
    if piped:
        write_out(mined.turtle.encode())
    summary: dict[str, Any] = mined.summary
    kinds = table(["clue", "hard", "soft"], ([kind, n, summary["soft"][kind]] for kind, n in summary["hard"].items()))
    rows = ([local_name(name), *rest] for name, *rest in mined.relations.head(_ROWS).rows())
    relations = table([name.replace("_", " ") for name in mined.relations.columns], rows)
    totals = "{relations:,} relations, {triples:,} triples, {entities:,} entities".format_map(summary)
    report(summary, f"{totals}\n\n{kinds}\n\n{relations}", as_json=as_json, to_stderr=piped)


main.add_command(populate)


@main.command()
@graph_argument("graph", "timeout")
@click.option("--shapes", metavar="FILE", multiple=True, required=True, help="The shapes; repeatable.")
@click.option("--report", "report_file", metavar="FILE", help="Write the SHACL validation report.")
@json_option
def validate(graph: "Connection", shapes: tuple[str, ...], report_file: str | None, as_json: bool) -> None:
    """Check the whole graph against shapes. Exits with 1 on a violation."""
    from kgpop.shapes.terms import local_name

    check_outputs([report_file], [graph.path, *shapes])
    with progress_bar() as progress:
        validation = kgpop.validate(graph, shapes, progress=progress)
    if report_file:
        validation.save_report(report_file)
    results = validation.results.select("severity", "focus", "value", "message")
    text = "{violations:,} violations, {warnings:,} warnings".format_map(validation.summary)
    if len(results):
        rows = ([local_name(severity), *rest] for severity, *rest in results.head(5 * _ROWS).rows())
        text = f"{table(results.columns, rows)}\n\n{text}"
    text += f"; the table has the first {5 * _ROWS}, and --report has all" * (len(results) > 5 * _ROWS)
    report(validation.summary, text, as_json=as_json)
    sys.exit(1 if validation.violations else 0)


@main.command()
@graph_argument("graph", "timeout")
@click.option("--shapes", metavar="FILE", multiple=True, help="More shapes, or mined ones; repeatable.")
@click.option("--decisions", metavar="FILE", help="Write every fact's decision, as .jsonl, .tsv or .csv.")
@click.option("--html", metavar="FILE", help="Write a page for reviewing the decisions.")
@json_option
def audit(graph: "Connection", shapes: tuple[str, ...], decisions: str | None, html: str | None, as_json: bool) -> None:
    """List the graph's own facts, most suspect first. Nothing is changed."""
    from kgpop.decisions.table import short

    check_outputs([decisions, html], [graph.path, *shapes])
    kgpop.Audit.check_names(decisions=decisions)
    with progress_bar() as progress:
        result = kgpop.audit(graph, shapes or None, progress=progress)
    if decisions:
        result.save_decisions(decisions)
    if html:
        result.save_html(html)
    suspects = result.decisions.filter(decision="rejected").head(_ROWS)
    rows = [
        [f"{confidence:.2f}", " ".join(map(short, triple)), reason]
        for *triple, confidence, reason in suspects.select(
            "subject", "predicate", "object", "confidence", "reason"
        ).rows()
    ]
    text = f"{table(['confidence', 'fact', 'reason'], rows)}\n\n" * bool(rows)
    report(result.summary, text + "{facts:,} facts: {rejected:,} suspect".format_map(result.summary), as_json=as_json)


@main.command()
@graph_argument("graph", "timeout")
@click.argument("triple", metavar="SUBJECT PREDICATE OBJECT", nargs=3)
@ledger_option
@json_option
def explain(graph: "Connection", triple: tuple[str, str, str], ledger: str | None, as_json: bool) -> None:
    """Show what stands behind a triple, or why it was left out."""
    explanation = kgpop.explain(graph, *triple, ledger=ledger)
    report(explanation.summary, str(explanation), as_json=as_json)


@main.command()
@graph_argument("graph", "write_graph", "update_url", "timeout")
@click.argument("candidates", nargs=-1)
@click.option("--port", type=click.IntRange(0, 65535), default=7879, show_default=True, help="0 picks a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs KGPOP_SERVE_TOKEN.")
@click.option("--shapes", metavar="FILE", multiple=True, help="More shapes, or mined ones; repeatable.")
@click.option("--model", metavar="FILE", help="Judge with a model that --save-model wrote.")
@ledger_option
def serve(graph: "Connection", candidates: tuple[str, ...], host: str, port: int, **options: Any) -> None:
    """Serve the gate as a JSON API, a SPARQL endpoint and a live review page. CANDIDATES are shown on the page."""
    try:
        from kgpop.server.running import serve
    except ImportError:
        raise InputError('serve needs FastAPI: run `pip install ".[serve]"` in the clone') from None
    serve(graph, candidates, host, port, say, **options | {"shapes": options["shapes"] or None})


@main.command()
@click.argument("decisions", nargs=-1, required=True)
@click.option("--gold", metavar="FILE", required=True, help="The right facts, as RDF or a table of IRIs.")
@click.option("--plot", metavar="FILE", help="Draw precision against recall, as .png, .svg or .pdf.")
@json_option
def evaluate(decisions: tuple[str, ...], gold: str, plot: str | None, as_json: bool) -> None:
    """Score decisions files against gold facts."""
    check_outputs([plot], [gold, *decisions])
    evaluation = kgpop.evaluate(decisions, gold)
    if plot:
        evaluation.save_plot(plot)
    rows = ([f"{value:.1%}" if isinstance(value, float) else value for value in row] for row in evaluation.table.rows())
    text = table([name.replace("_", " ") for name in evaluation.table.columns], rows)
    report({"results": evaluation.table.to_dicts()}, text, as_json=as_json)


@main.command()
@graph_argument("graph", "update_url", "timeout")
@click.argument("run", required=False)
@ledger_option
@json_option
def undo(graph: "Connection", run: str | None, ledger: str | None, as_json: bool) -> None:
    """Remove what a run added. Without RUN, list the runs."""
    if run:
        undone = kgpop.undo(graph, run, ledger=ledger)
        kept = f"; {undone.kept:,} stay, as others state or use them" * bool(undone.kept)
        kept += f"; {undone.restored:,} that it retracted are back" * bool(undone.restored)
        report(asdict(undone), f"{undone.removed:,} triples of run {undone.run} removed{kept}", as_json=as_json)
        return
    runs = kgpop.runs(graph)
    rows = (
        [one.id, one.started, one.triples, one.graph or "default", "complete" if one.complete else "interrupted"]
        for one in runs
    )
    text = table(["run", "started", "triples", "graph", "state"], rows) if runs else "there are no runs"
    report({"runs": [asdict(one) for one in runs]}, text, as_json=as_json)


@main.command()
@graph_argument("graph", "timeout")
@click.argument("sentences")
@click.option("-o", "--output", metavar="FILE", required=True, help="Write the candidates here, as Turtle.")
@json_option
def extract(graph: "Connection", sentences: str, output: str, as_json: bool) -> None:
    """Find candidates in text, with a baseline extractor that learns from the graph."""
    check_outputs([output], [graph.path, sentences])
    with progress_bar() as progress:
        extraction = kgpop.extract(graph, sentences, progress=progress)
    extraction.save(output)
    text = "{sentences:,} sentences, {mentions:,} mentions, {examples:,} training examples, {statements:,} statements"
    report(extraction.summary, text.format_map(extraction.summary), as_json=as_json)
