"""Time a process and watch its memory. Start-up is always included."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil

Rows = Iterator[dict[str, object]]
REPEATED_BELOW = 60


class Refused(RuntimeError):
    pass


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The peak resident memory of the process and its children."""
    cpu_seconds: float
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)

    def __str__(self) -> str:
        return f"{self.seconds:.{1 + (self.seconds < 1)}f} s, {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Setup:
    before: Callable[[], object] = lambda: None
    """It is called before each run, and is not timed."""
    release: Path | None = None
    """Where another version of kgpop is installed."""
    limit: float = 900


PLAIN = Setup()


def measure(*command: object, setup: Setup = PLAIN) -> Measured:
    """The median of three runs, or one run that takes a minute or more."""
    runs = [measure_once(*command, setup=setup)]
    runs += [measure_once(*command, setup=setup) for _ in range(2 * (runs[0].seconds < REPEATED_BELOW))]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def measure_once(*command: object, setup: Setup = PLAIN) -> Measured:
    setup.before()
    environment = os.environ | ({"PYTHONPATH": str(setup.release)} if setup.release else {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, before, peak = time.perf_counter(), os.times(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            seconds = time.perf_counter() - start
            if seconds > setup.limit:
                process.kill()
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(min(0.01 + seconds / 50, 0.1))
        seconds, after = time.perf_counter() - start, os.times()
        output.seek(0)
        errors.seek(0)
        if "Traceback" in (message := errors.read()) or process.returncode > 1:
            raise Refused(f"{command} failed:\n{message}")
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Measured(seconds, peak / 2**20, cpu, output.read())


def refusable(run: Callable[[], Measured]) -> Measured | str:
    try:
        return run()
    except Refused:
        return "cannot"


def command_line(*arguments: object, setup: Setup = PLAIN) -> Measured:
    return measure(sys.executable, "-m", "kgpop", *arguments, setup=setup)


def python(code: str, *arguments: object, setup: Setup = PLAIN) -> Measured:
    """The code finds its arguments in `argv`."""
    return measure(sys.executable, "-c", f"import sys; argv = sys.argv[1:]\n{code}", *arguments, setup=setup)


def print_table(title: str, description: str | None, section: Rows) -> None:
    """As Markdown."""
    rows = list(section)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[f"{cell:,}" if type(cell := row.get(name, "")) is int else str(cell) for name in columns] for row in rows]
    click.echo(f"## {title}\n\n{description}\n")
    click.echo("".join(f"| {' | '.join(line)} |\n" for line in (columns, ["---"] * len(columns), *cells)))
