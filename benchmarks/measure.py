"""Time a process and watch its memory. Start-up is always included."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import click
import psutil

Rows = Iterator[dict[str, object]]


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The peak resident memory of the process and its children."""
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*command: object, limit: float = 900) -> Measured:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            seconds = time.perf_counter() - start
            if seconds > limit:
                process.kill()
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(min(0.01 + seconds / 50, 0.2))
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if "Traceback" in (message := errors.read()) or "error:" in message:
            raise RuntimeError(f"{command} failed:\n{message}")
        return Measured(seconds, peak / 2**20, output.read())


def command_line(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "kgpop", *arguments)


def python(code: str, *arguments: object, limit: float = 900) -> Measured:
    """The code finds its arguments in `argv`."""
    return measure(sys.executable, "-c", f"import sys; argv = sys.argv[1:]\n{code}", *arguments, limit=limit)


def print_table(title: str, description: str | None, section: Rows) -> None:
    """As Markdown."""
    rows = list(section)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[f"{cell:,}" if type(cell := row.get(name, "")) is int else str(cell) for name in columns] for row in rows]
    click.echo(f"## {title}\n\n{description}\n")
    click.echo("".join(f"| {' | '.join(line)} |\n" for line in (columns, ["---"] * len(columns), *cells)))
