"""Results go to standard output; progress and messages go to standard error."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import click

from kgpop.errors import StoreError
from kgpop.progress import Progress, silent


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def _encoded(text: str, stream: TextIO) -> bytes:
    return f"{text}\n".encode(stream.encoding or "utf-8", "backslashreplace")


def say(message: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so
        click.echo(_encoded(_printable(message), sys.stderr), err=True, nl=False)


def write_out(data: bytes, outcome: str = "") -> None:
    """`outcome` is what the user must learn even if this fails."""
    try:
        click.echo(data, nl=False)
    except OSError as error:
        if isinstance(error, BrokenPipeError) and not outcome:
            raise
        raise StoreError(f"standard output: {error.strerror}" + f". {outcome}" * bool(outcome)) from None


def report(summary: Mapping[str, Any], text: str, *, as_json: bool, to_stderr: bool = False) -> None:
    for note in summary.get("notes", ()):
        say(f"note: {note}")
    if to_stderr:
        say(text)
    else:
        outcome = f"This was done: {text.splitlines()[-1]}" if summary.get("run") or "loaded" in summary else ""
        write_out(_encoded(json.dumps(summary) if as_json else _printable(text), sys.stdout), outcome)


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
