"""python -m benchmarks DATA [SECTION...]"""

import tempfile
from pathlib import Path

import click

from benchmarks import baselines, gate, quality, scale
from benchmarks.inputs import Inputs

SECTIONS = {
    section.__name__.replace("_", "-"): section
    for section in (
        *(quality.quality, quality.trust, quality.changed_data, quality.mentions),
        *(baselines.solving, baselines.mining, baselines.validating, baselines.loading, baselines.reading),
        *(scale.many_candidates, scale.large_graph, scale.endpoints, scale.killed_writes),
        *(gate.one_candidate, gate.names),
        *(scale.interfaces, scale.review_page),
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
            rows = list(SECTIONS[name](inputs))
            columns = list(dict.fromkeys(column for row in rows for column in row))
            cells = [
                [f"{cell:,}" if type(cell := row.get(column, "")) is int else str(cell) for column in columns]
                for row in rows
            ]
            click.echo(f"## {name}\n\n{SECTIONS[name].__doc__}\n")
            click.echo("".join(f"| {' | '.join(line)} |\n" for line in (columns, ["---"] * len(columns), *cells)))


main()
