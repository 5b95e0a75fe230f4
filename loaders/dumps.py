"""What all dump readers share: their options, and the log of repaired and skipped lines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyoxigraph as ox

from kgpop.loaders.streams import Source

# A file with this many bad lines, and more bad than good ones, is given up before its end.
_PATIENCE = 10_000


@dataclass
class DumpLog:
    """A dump reader is `read(source, log) -> Iterable[list[Quad]]`, and tells the log of bad lines."""

    source: Source
    format: str | None = None
    base: str | None = None
    """What relative IRIs resolve against, and the namespace for names in a table."""
    strict: bool = False
    on_skip: Callable[[str], None] = lambda message: None
    loaded: int = 0
    repaired: int = 0
    skipped: int = 0
    _first_problem: str = field(default="", init=False)

    def repair(self, line: int | None, cause: str) -> None:
        if self.strict:
            raise self.source.error(cause, line)
        self.repaired += 1

    def skip(self, line: int, cause: str) -> None:
        if self.strict:
            raise self.source.error(cause, line)
        self.skipped += 1
        self._first_problem = self._first_problem or f"line {line}: {cause}"
        if self.skipped > _PATIENCE:
            self.check_format()
        self.on_skip(str(self.source.error(cause, line)))

    def check_format(self) -> None:
        if self.skipped > self.loaded:
            raise self.source.error(
                f"most lines are bad, so the format is probably wrong; see --format ({self._first_problem})"
            )

    def counted(self, batches: Iterator[list[ox.Quad]]) -> Iterator[list[ox.Quad]]:
        for batch in batches:
            self.loaded += len(batch)
            yield batch
        self.check_format()
