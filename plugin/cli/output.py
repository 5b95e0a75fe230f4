"""Results go to standard output; progress and messages go to standard error."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from kgpop.progress import Progress, silent


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def say(message: str) -> None:
    click.echo(_printable(message), err=True)


def report(summary: Mapping[str, Any], text: str, *, as_json: bool, to_stderr: bool = False) -> None:
    for note in summary.get("notes", ()):
        say(f"note: {note}")
    click.echo(json.dumps(summary) if as_json else _printable(text), err=to_stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return "-" if value is None else f"{value:,}" if type(value) is int else str(value)

    def width(text: str) -> int:
        return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    padded = (
        "  ".join(text + " " * (size - width(text)) for text, size in zip(line, widths, strict=True)) for line in lines
    )
    return "\n".join(line.rstrip() for line in padded)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        current: dict[str, bars.TaskID] = {}

        def show(step: str, done: int, total: int | None) -> None:
            if step not in current:
                for task in current.values():
                    bar.remove_task(task)
                current.clear()
                current[step] = bar.add_task(step, total=total)
            bar.update(current[step], completed=done, total=total)

        yield show
