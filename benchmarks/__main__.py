"""python -m benchmarks DATA [SECTION...]"""

import tempfile
from pathlib import Path

import click

from benchmarks import baselines, clues, endpoints, features, gate, quality, scale, serving
from benchmarks.inputs import Inputs
from benchmarks.measure import print_table

SECTIONS = {
    section.__name__.replace("_", "-"): section
    for section in (
        *(quality.quality, quality.mentions),
        *(clues.trust, clues.values, clues.audit, clues.hand_written),
        *(baselines.solving, baselines.mining, baselines.validating, baselines.loading, baselines.reading),
        *(scale.task_times, scale.many_candidates, scale.large_graph, scale.growth),
        *(endpoints.endpoints, endpoints.killed_writes, endpoints.cluster),
        *(gate.one_candidate, gate.names, serving.serving),
        *(features.features, scale.review_page),
    )
}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--work", type=click.Path(file_okay=False, path_type=Path), help="Keep the stores and generated inputs here."
)
def main(data: Path, sections: tuple[str, ...], work: Path | None) -> None:
    """Print the named sections, or all, as Markdown tables. DATA holds the tasks."""
    with tempfile.TemporaryDirectory() as temporary:
        inputs = Inputs(data, work or Path(temporary))
        inputs.work.mkdir(parents=True, exist_ok=True)
        for name in sections or SECTIONS:
            print_table(name, SECTIONS[name].__doc__, SECTIONS[name](inputs))


main()
